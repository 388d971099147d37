// The large dialog, with its list of nodes. editor.js and team_nodes.js each put it to a use.
/** @import {ClusterNode, Reservation, Write, WriteResult} from '../data/types.js' */
/** @import {Plan} from '../saving/proposal.js' */
import {zoneName} from '../common/clock.js';
import {byId, dialog} from '../common/dom.js';
import {countOf, firstFew} from '../common/format.js';
import {smallButton} from '../common/widgets.js';
import {findTeam, isAdministrator, mayEditAny, onChange, reservationsOf} from '../data/state.js';
import {askAboutLateJobs} from '../saving/confirm.js';
import {warningsOf} from '../saving/outcome.js';
import {Proposal} from '../saving/proposal.js';

import {Picker} from './picker.js';
import {fields, startsLater} from './terms.js';

export const box = dialog('editor');
export const proposal = new Proposal(box);
export const picker = new Picker(() => proposal.edited());

/** The field of a request that the Requeue box stands for. */
export const runningAsked = () =>
    fields.isChanged('requeue') && {running: fields.get('requeue') ? 'requeue' : 'leave'};

/**
 * @param {WriteResult} result
 * @param {Write} write
 * @param {string} team
 */
export function askAboutLateJobsOf(result, write, team) {
  const late = result.impact.running_jobs_of_other_teams.filter(job => !job.requeued);
  const isIt = (/** @type {Reservation} */ each) =>
      each.nodes.some(node => picker.selected.has(node.name) && node.holder === each.team);
  const candidates = reservationsOf(findTeam(team)?.name ?? '').filter(isIt);
  const withJob =
      candidates.find(each => each.nodes.some(node => late.some(job => job.nodes === node.name)));
  askAboutLateJobs(result, write, (withJob ?? candidates[0])?.id);
}

function drawImpactControls() {
  byId('requeue-text').textContent =
      `Requeue the jobs of other teams${startsLater() ? ' at the start' : ''}`;
  // The impact scrolls by itself, so not all of them need be in view.
  const warnings = proposal.result ? warningsOf(proposal.result, false).length : 0;
  byId('editor-warnings').textContent = warnings > 1 ? countOf(warnings, 'warning') : '';
  const hasJobs = proposal.result?.impact.running_jobs_of_other_teams.length;
  byId('requeue-field').hidden = !isAdministrator() ||
      !(hasJobs || startsLater() || fields.get('requeue') || fields.isChanged('requeue'));
}

/**
 * @param {object} content
 * @param {string} content.title
 * @param {string} content.note
 * @param {boolean} content.hasTerms
 * @param {() => (node: ClusterNode) => string} content.obstacles
 * @param {Plan} plan
 */
export function openNodeDialog({title, note, hasTerms, obstacles}, plan) {
  byId('editor-title').textContent = title;
  byId('editor-note').textContent = note;
  byId('editor-zone').textContent = `Times are in ${zoneName}`;
  box.classList.toggle('only-nodes', !hasTerms);
  proposal.open({
    ...plan,
    write: () => picker.hasTypedHostList ? 'Add the host list that you have typed, or clear it.' :
                                           plan.write(),
    pending: () => picker.hasTypedHostList ? () => picker.addHostList() : null,
    draft: () => [...picker.selected].sort(),
    draw: () => {
      picker.obstacle = obstacles();
      picker.draw();
      drawImpactControls();
      plan.draw?.();
    },
    // The ways on from a conflict. Each is the user's choice: nothing is overwritten unasked.
    remedies: () => {
      const lost = picker.lost().map(node => node.name);
      return [
        lost.length > 0 &&
            smallButton(
                `Deselect ${firstFew(lost, lost.length, 2)}`, () => picker.set(lost, false)),
        ...plan.remedies?.() ?? [],
      ];
    },
  });
  picker.reveal();
}

byId('terms').oninput = byId('requeue').oninput = byId('host-list').oninput = () =>
    proposal.edited();
// A date that still lacks its time has no value, so typing or picking it causes no input event.
for (const field of box.querySelectorAll('[type^=date]')) {
  for (const type of ['keyup', 'focus', 'blur'])
    field.addEventListener(type, () => box.open && proposal.draw());
}
onChange(() => box.open && (mayEditAny() ? proposal.draw() : box.close()));

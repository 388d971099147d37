// The dialog that makes a reservation or a loan, or changes one.
/** @import {ClusterNode, Part, Reservation, Span, Write, WriteResult} from '../data/types.js' */
import {now, zoneName} from '../common/clock.js';
import {button, byId, dialog, select} from '../common/dom.js';
import {countOf, firstFew} from '../common/format.js';
import {setOptions, smallButton} from '../common/widgets.js';
import * as site from '../data/state.js';
import {repeats} from '../data/timetable.js';
import {askAboutLateJobs} from '../saving/confirm.js';
import {warningsOf} from '../saving/outcome.js';
import {Proposal, rebaseButtons} from '../saving/proposal.js';

import {release, skipOccurrence} from './actions.js';
import {TeamChoice} from './fields.js';
import {firstClash, obstaclesTo} from './obstacles.js';
import {Picker} from './picker.js';
import {findSlot} from './slot_finder.js';
import * as terms from './terms.js';

const {fields} = terms;
const box = dialog('editor');
const proposal = new Proposal(box);
const picker = new Picker(() => proposal.edited());
const teamChoice = new TeamChoice('team');
const giver = select('giver');

/** @type {?Reservation} As the user saw it. The server refuses the save if it has changed since. */
let edited = null;
/** Whose nodes a loan is made of. */
let lender = '';
/** @type {number|undefined} The start of the occurrence that was clicked. */
let occurrence;

/** @param {Reservation} reservation */
const namesIn = reservation => reservation.nodes.map(node => node.name);

/**
 * @param {ClusterNode[]} nodes
 * @param {string} [team]
 */
function ownNodesAmong(nodes, team) {
  const times = terms.occurrences();
  const isOwn = (/** @type {Part} */ part) =>
      part.reservation && part.reservation.team === team && firstClash(part, times);
  return nodes.filter(node => node.parts.some(isOwn)).map(node => node.name);
}

/** @return {Write|string} */
function wantedWrite() {
  const {team} = teamChoice;
  const nodes = [...picker.selected].join(',');
  const running =
      fields.isChanged('requeue') && {running: fields.get('requeue') ? 'requeue' : 'leave'};
  const idle = fields.isChanged('keep_idle') && {keep_idle: Number(fields.get('keep_idle'))};
  const limit =
      fields.isChanged('max_time') && {max_time: String(fields.get('max_time')).trim() || null};
  const rest = {
    ...fields.changed(['reason', 'lend', 'extra', 'drain', 'replace_down']),
    ...limit,
    ...running,
    ...idle
  };
  if (!team) return 'Choose a team.';
  if (!nodes) return edited ? 'Select a node, or release the reservation.' : 'Select nodes.';
  if (terms.flaw()) return terms.flaw();
  if (edited) {
    const isSame = edited.nodes.length === picker.selected.size &&
        namesIn(edited).every(name => picker.selected.has(name));
    const changes = {...(!isSame && {nodes}), ...terms.changedTimes(), ...rest};
    // With no term to change, this tells which jobs of other teams are there.
    const body = Object.keys(changes).length ? changes : {lend: edited.lend};
    return {
      method: 'PATCH',
      path: `reservations/${edited.id}`,
      body: {...body, revision: edited.revision}
    };
  }
  const body = {nodes, ...terms.timesForServer(), ...rest};
  if (lender && terms.span().end === Infinity) return 'Give the loan an end.';
  if (lender) return {method: 'POST', path: 'loans', body: {to: team, ...body}};
  // The server would put these terms in place of the team's own there.
  const own = firstFew(ownNodesAmong(picker.lost(), site.findTeam(team)?.name));
  const waysOn = `Deselect, change the times, or take the nodes from ${team}.`;
  if (own) return `${team} has ${own} for some of that time already. ${waysOn}`;
  const from = giver.value && giver.value !== site.findTeam(team)?.name ? giver.value : undefined;
  return {method: 'POST', path: 'reservations', body: {team, ...body, from}};
}

/**
 * Goes on from the reservation as it is now.
 * @param {Reservation} present
 * @param {boolean} keepsChanges The user's are made to it.
 */
function rebase(present, keepsChanges) {
  const before = new Set(edited && keepsChanges ? namesIn(edited) : picker.selected);
  const added = [...picker.selected].filter(name => !before.has(name));
  const kept = namesIn(present).filter(name => picker.selected.has(name) || !before.has(name));
  picker.selected = new Set([...kept, ...added]);
  edited = present;
  terms.showTerms(present, keepsChanges);
  proposal.edited();
}

/** The ways on from a conflict. Each is the user's choice: nothing is overwritten unasked. */
function remedies() {
  const lost = picker.lost().map(node => node.name);
  const present = edited && site.findReservation(edited.id);
  const isStale = edited && present && !site.isSameRevision(present.revision, edited.revision);
  return [
    lost.length > 0 &&
        smallButton(`Deselect ${firstFew(lost, lost.length, 2)}`, () => picker.set(lost, false)),
    ...(isStale ? rebaseButtons(keepsChanges => rebase(present, keepsChanges)) : []),
  ];
}

function draw() {
  const times = edited && repeats(edited) ? edited.times : terms.occurrences();
  picker.obstacle = obstaclesTo({times, edited, lender, giver: giver.value});
  picker.draw();
  byId('until-field').hidden = !terms.isSeries();
  byId('extend').hidden = terms.isSeries() || !(site.isAdministrator() || site.mayEdit(lender));
  byId('requeue-text').textContent =
      `Requeue the jobs of other teams${terms.startsLater() ? ' at the start' : ''}`;
  // The impact scrolls by itself, so not all of them need be in view.
  const warnings = proposal.result ? warningsOf(proposal.result, false).length : 0;
  byId('editor-warnings').textContent = warnings > 1 ? countOf(warnings, 'warning') : '';
  const hasJobs = proposal.result?.impact.running_jobs_of_other_teams.length;
  byId('requeue-field').hidden = !site.isAdministrator() ||
      !(hasJobs || terms.startsLater() || fields.get('requeue') || fields.isChanged('requeue'));
}

/** Shows the controls that fit what is edited, and who edits it. */
function arrange() {
  const isAdministrator = site.isAdministrator();
  const isSeries = Boolean(edited && repeats(edited));
  const isNew = !edited && !lender;
  const isOwn = Boolean(edited && site.mayEdit(edited.team));
  const isLoanToCome = Boolean(edited && site.mayEdit(lender) && edited.span.start > now());
  const shown = {
    'repeat-field': isNew || isSeries,
    'giver-field': isNew,
    'pick-for-me': isNew,
    'lend-field': Boolean(edited) || isNew,
    'keep-idle-field': Boolean(edited) || isNew,
    'replace-down-field': Boolean(edited) || isNew,
    'extra-field': Boolean(edited) || isNew,
    'max-time-field': Boolean(edited) || isNew,
    'editor-release': isOwn || isLoanToCome,
    'editor-skip': isOwn && isSeries,
    'editor-lend': isOwn && edited?.kind === 'reservation',
  };
  const enabled = {
    'team': !edited,
    'other-team': !edited,
    'start': isAdministrator || !edited || isLoanToCome,
    'end': isAdministrator || !isSeries,
    'extra': isAdministrator,
    'max-time': isAdministrator,
    'repeat': !edited,
    'reason': isOwn || !edited,
    'lend': isOwn || !edited,
    'keep-idle': isOwn || !edited,
    'drain': isAdministrator || !edited,
    'replace-down': isAdministrator,
  };
  Object.entries(shown).forEach(([id, is]) => byId(id).hidden = !is);
  Object.entries(enabled).forEach(([id, is]) => byId(id).toggleAttribute('disabled', !is));
  byId('team-label').textContent = lender ? 'Borrower' : 'Team';
  byId('end-note').textContent = isSeries ? '(of each occurrence)' :
      lender                              ? '' :
                                            '(empty for never)';
  byId('start-note').textContent = edited ? '' : '(empty for now)';
  byId('editor-zone').textContent = `Times are in ${zoneName}`;
}

/**
 * @param {WriteResult} result
 * @param {Write} write
 */
function onSaved(result, write) {
  const isIt = (/** @type {Reservation} */ each) =>
      each.nodes.some(node => picker.selected.has(node.name) && node.holder === each.team);
  const id =
      edited?.id ?? site.reservationsOf(site.findTeam(teamChoice.team)?.name ?? '').find(isIt)?.id;
  askAboutLateJobs(result, write, id);
}

/**
 * @param {object} what
 * @param {string} what.title
 * @param {string} what.action
 * @param {string} what.done
 * @param {string} what.team
 * @param {string[]} what.nodes
 * @param {Span} [what.span]
 * @param {string} [what.note]
 */
function open({title, action, done, team, nodes, span, note = ''}) {
  const holders = new Set(site.state.overview?.reservations.map(each => each.team));
  setOptions(giver, [['', 'No team'], ...[...holders].map(name => [name, name])]);
  giver.value = '';
  teamChoice.fill(team, edited ? '' : lender);
  terms.showTerms(edited);
  if (span) terms.setSpan(span);
  picker.start(nodes, lender);
  byId('editor-title').textContent = title;
  byId('editor-note').textContent = note;
  arrange();
  proposal.open({
    write: wantedWrite,
    words: {action, done},
    pending: () => picker.hasTypedHostList ? () => picker.addHostList() : null,
    // So that nothing of the team's is replaced that the picker has not shown.
    guards: () => edited || lender ? {} : {revision: site.revisionOf(teamChoice.team)},
    ...{remedies, draw, onSaved},
  });
  picker.reveal();
}

/** @param {{team?: string, nodes?: string[], span?: Span, note?: string}} preset */
export function reserveNodes(preset = {}) {
  if (proposal.saving) return box.showModal();
  [edited, lender] = [null, ''];
  open({
    title: 'Reserve nodes',
    action: 'Reserve',
    done: 'Nodes reserved',
    team: '',
    nodes: [],
    ...preset
  });
}

/** @param {Reservation} reservation Of the lender's. */
export function lendNodes(reservation) {
  if (proposal.saving) return box.showModal();
  [edited, lender] = [null, reservation.team];
  const span = {start: reservation.span.start, end: Infinity};
  const nodes = reservation.nodes.length === 1 ? namesIn(reservation) : [];
  open({
    title: `Lend nodes of ${lender}`,
    action: 'Lend',
    done: 'Nodes lent',
    team: '',
    nodes,
    span
  });
}

/**
 * @param {Reservation} reservation
 * @param {number} [start] Of the occurrence that is meant.
 */
export function editReservation(reservation, start) {
  if (proposal.saving) return box.showModal();
  const {id, team, kind, manifest} = reservation;
  [edited, lender, occurrence] = [reservation, reservation.lender, start];
  open({
    title: kind === 'loan' ? `Loan ${id}, from ${lender}` : `Reservation ${id}`,
    action: 'Save changes',
    done: kind === 'loan' ? 'Loan changed' : 'Reservation changed',
    note: manifest && `The manifest ${manifest} looks after it, and its next apply sets it back.`,
    ...{team, nodes: namesIn(reservation)},
  });
}

const close = () => box.close();
byId('terms').oninput = byId('requeue').oninput = byId('host-list').oninput = () =>
    proposal.edited();
button('editor-release').onclick = () => edited && release(edited, close);
button('editor-skip').onclick = () => edited && skipOccurrence(edited, occurrence, close);
button('editor-lend').onclick = () => {
  const reservation = edited;
  close();
  if (reservation) lendNodes(reservation);
};
button('pick-for-me').onclick = () => findSlot(
    {team: teamChoice.team, times: terms.flaw() ? {} : terms.timesForServer()}, ({team, nodes}) => {
      teamChoice.fill(team);
      picker.start(nodes);
      proposal.edited();
      picker.reveal();
    });
site.onChange(() => box.open && (site.mayEditAny() ? proposal.draw() : close()));

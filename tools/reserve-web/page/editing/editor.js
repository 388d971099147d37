// Making a reservation or a loan, and changing one.
/** @import {Block, ClusterNode, Part, Reservation, Span, Write} from '../data/types.js' */
import {now} from '../common/clock.js';
import {button, byId, input, select} from '../common/dom.js';
import {firstFew} from '../common/format.js';
import {setOptions} from '../common/widgets.js';
import * as site from '../data/state.js';
import {repeats} from '../data/timetable.js';
import {askAboutLateJobs} from '../saving/confirm.js';
import {rebaseButtons} from '../saving/proposal.js';

import {release, skipOccurrence} from './actions.js';
import {TeamChoice} from './fields.js';
import {blocksLostBy, describeGaps, hasEarlierEnds} from './gaps.js';
import {askAboutLateJobsOf, box, openNodeDialog, picker, proposal, runningAsked} from './node_dialog.js';
import {firstClash, obstaclesTo} from './obstacles.js';
import {findSlot} from './slot_finder.js';
import * as terms from './terms.js';

const {fields} = terms;
const teamChoice = new TeamChoice('team');
const giver = select('giver');
const givesUp = input('give-up');

/** @type {?Reservation} As the user saw it. The server refuses the save if it has changed since. */
let edited = null;
/** Whose nodes a loan is made of. */
let lender = '';
/** @type {Block|undefined} */
let clicked;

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

const otherTeamGiving = () =>
    giver.value && giver.value !== site.findTeam(teamChoice.team)?.name ? giver.value : undefined;

const lostBlocks = () => edited && !terms.flaw() ? blocksLostBy(edited, terms.span()) : '';

/** @return {Write|string} */
function wantedWrite() {
  const {team} = teamChoice;
  const nodes = [...picker.selected].join(',');
  const rest = {...terms.changedTerms(), ...runningAsked()};
  if (!team) return 'Choose a team.';
  if (!nodes) return edited ? 'Select a node, or release the reservation.' : 'Select nodes.';
  if (terms.flaw()) return terms.flaw();
  if (lostBlocks() && !givesUp.checked)
    return `These times would delete ${lostBlocks()}. Change them, or tick Give up.`;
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
  return {method: 'POST', path: 'reservations', body: {team, ...body, from: otherTeamGiving()}};
}

function remedies() {
  const before = edited;
  const present = before && site.findReservation(before.id);
  if (!before || !present || site.isSameRevision(present.revision, before.revision)) return [];
  return rebaseButtons(keepsChanges => {
    edited = present;
    terms.showTerms(present, keepsChanges);
    picker.rebase(namesIn(before), namesIn(present), keepsChanges);
  });
}

const obstacles = () => obstaclesTo({
  times: edited && repeats(edited) ? edited.times : terms.occurrences(),
  kept: edited ? namesIn(edited) : [],
  lender,
  giver: giver.value
});

function draw() {
  terms.drawSeries();
  // With no end there is none to add to, and a day from now would cut the reservation short.
  byId('extend').hidden = terms.isSeries() || Boolean(edited && !fields.get('end')) ||
      !(site.isAdministrator() || site.mayEdit(lender));
  const offer = lostBlocks() && `Give up ${lostBlocks()}`;
  if (offer !== byId('give-up-text').textContent) givesUp.checked = false;
  byId('give-up-text').textContent = offer;
  byId('give-up-field').hidden = !offer;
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
    'days': !edited,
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
      edited && hasEarlierEnds(edited)    ? '(of the last block)' :
      lender                              ? '' :
                                            '(empty for never)';
  byId('start-note').textContent = isSeries ? '(of each occurrence)' :
      edited                                ? '' :
                                              '(empty for now)';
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
  arrange();
  openNodeDialog({title, note, hasTerms: true, obstacles}, {
    write: wantedWrite,
    words: {action, done},
    // So that nothing of the team's is replaced that the picker has not shown.
    guards: () => edited || lender ? {} : {revision: site.revisionOf(teamChoice.team)},
    onSaved: (result, sent) => edited ? askAboutLateJobs(result, sent, edited.id) :
                                        askAboutLateJobsOf(result, sent, teamChoice.team),
    ...{remedies, draw},
  });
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
 * @param {Block} [block] The one that was chosen in the calendar.
 */
export function editReservation(reservation, block) {
  if (proposal.saving) return box.showModal();
  const {id, team, kind, manifest} = reservation;
  [edited, lender, clicked] = [reservation, reservation.lender, block];
  const managed =
      manifest && `The manifest ${manifest} looks after it, and its next apply sets it back.`;
  open({
    title: kind === 'loan' ? `Loan ${id}, from ${lender}` : `Reservation ${id}`,
    action: 'Save changes',
    done: kind === 'loan' ? 'Loan changed' : 'Reservation changed',
    note: `${describeGaps(reservation, block)} ${managed}`.trim(),
    ...{team, nodes: namesIn(reservation)},
  });
}

const close = () => box.close();
button('editor-release').onclick = () => edited && release(edited, close);
button('editor-skip').onclick = () =>
    proposal.unsaved.leave(() => edited && skipOccurrence(edited, clicked?.span.start, close));
button('editor-lend').onclick = () => proposal.unsaved.leave(() => {
  const reservation = edited;
  close();
  if (reservation) lendNodes(reservation);
});
button('pick-for-me').onclick = () => findSlot(
    {
      team: teamChoice.team,
      times: terms.flaw() ? {} : terms.timesForServer(),
      giver: otherTeamGiving()
    },
    ({team, nodes}) => {
      teamChoice.fill(team);
      picker.start(nodes);
      proposal.edited();
      picker.reveal();
    });

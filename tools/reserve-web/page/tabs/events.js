// The failed nodes, and what has happened lately.
/** @import {ClusterNode, Overview, SiteEvent} from '../data/types.js' */
import {moment, now, offsetAt, timeOf} from '../common/clock.js';
import {byId, el, update} from '../common/dom.js';
import {capitalised, number, stateName} from '../common/format.js';
import {empty, muted, notice, Pager, table, teamLabel} from '../common/widgets.js';
import {get, messageOf} from '../data/api.js';
import {isAdministrator, onSignOut, redraw, signOuts} from '../data/state.js';
import {nextPart, outlook} from '../data/timetable.js';
import {replaceButton} from '../editing/actions.js';

const longest = 200;
const nodePager = new Pager(10, redraw);
const eventPager = new Pager(25, redraw);
const troubles = [
  'node_down', 'no_stand_in', 'not_empty', 'requeued', 'gate_refused', 'team_kept_waiting',
  'short_job_overdue'
];

/** @type {?SiteEvent[]} Latest first. */
let events = null;
let trouble = '';

/**
 * @param {ClusterNode} node
 * @param {Overview} overview
 */
function nodeRow(node, {reservations, hides_teams, own_teams}) {
  const held = nextPart(node, part => part.reservation)?.part.reservation;
  const standIn = reservations.find(each => each.stands_in_for === node.name);
  // PrivateData hides another team's reservations, and so its stand-ins and whether it wants any.
  const isKnown = held && (!hides_teams || own_teams?.includes(node.holder));
  const none = !node.holder ? '–' :
      !isKnown              ? 'Private' :
      held.replace_down     ? 'None yet' :
                              'Not asked for';
  const cells = [
    el('span.team', {}, node.name),
    [el('span.badge.bad', {}, stateName(node)), el('small', {}, node.reason)],
    [node.holder ? teamLabel(node.holder) : muted('Unreserved'), el('small', {}, outlook(node))],
    standIn ? el('code', {}, standIn.host_list) : muted(none),
  ];
  return {
    settings: {'data-key': node.name},
    cells: isAdministrator() ? [...cells, replaceButton(node)] : cells
  };
}

/** @param {Overview} overview */
function drawFailedNodes(overview) {
  const failed = overview.nodes.filter(node => node.failed).sort((a, b) => +!a.holder - +!b.holder);
  const headings = ['Node', 'State', 'Reserved by', 'Stand-in', ...(isAdministrator() ? [''] : [])];
  const none = overview.hides_nodes ? 'PrivateData hides the state of the nodes' :
      overview.slurm_trouble        ? 'Unknown while Slurm is unreachable' :
                                      'No node has failed';
  update(
      byId('failed-nodes'),
      failed.length ?
          table(headings, nodePager.slice(failed).map(node => nodeRow(node, overview))) :
          empty(none, ''),
      nodePager.controls(failed.length));
}

/** @param {SiteEvent} event */
const eventRow = ({id, time, kind, team, text}) => ({
  settings: {'data-key': id},
  cells: [
    el(troubles.includes(kind) ? 'span.badge.warn' : 'span.badge', {},
       capitalised(kind.replace(/_/g, ' ').replace('stand in', 'stand-in'))),
    moment(timeOf(time)),
    team ? teamLabel(team) : muted('–'),
    text,
  ],
});

/** @param {number} offset From UTC, in seconds. */
const utcName = offset =>
    `UTC${offset < 0 ? '−' : '+'}${new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16)}`;

/** @param {Overview} overview */
export function drawEvents(overview) {
  drawFailedNodes(overview);
  const offset = overview.server_offset;
  const isElsewhere = events?.length && offset !== offsetAt(now());
  byId('events-zone').textContent =
      isElsewhere ? `Times under What are the controller's, now ${utcName(offset)}` : '';
  update(
      byId('events'),
      trouble &&
          notice(
              'bad', events ? 'These may be out of date.' : 'The events cannot be loaded.',
              trouble),
      events &&
          (events.length ?
               table(['Event', 'When', 'Team', 'What'], eventPager.slice(events).map(eventRow)) :
               empty('No events yet', 'They are noted while the watcher runs.')),
      eventPager.controls(events?.length ?? 0),
      events?.length === longest && el('p.pager', {}, `These are the latest ${number(longest)}.`));
}

export async function loadEvents() {
  const signOutsAtStart = signOuts;
  const answer = await get(`events?last=${longest}`).catch(messageOf);
  if (signOutsAtStart !== signOuts) return;
  trouble = typeof answer === 'string' ? answer : '';
  if (!trouble) events = answer.events.reverse();
  redraw();
}

onSignOut(() => events = null);

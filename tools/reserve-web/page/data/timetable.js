// Who has which node when.
/**
 * @import {ClusterNode, NodeRow, Overview, Part, Reservation, SentPart, SlurmReservation, Span}
 * from './types.js'
 */
import {during, now} from '../common/clock.js';
import {capitalised, naturally} from '../common/format.js';

/**
 * @param {NodeRow} row
 * @return {ClusterNode}
 */
function readNode(row) {
  const [name, rack, gpuType, gpus, gpusUsed, gpusFree, cpus, cpusUsed, ...rest] = row;
  const [state, reason, holder, barred, failed, borrowed] = rest;
  return {
    name,
    rack,
    gpuType,
    gpus,
    gpusUsed,
    gpusFree,
    cpus,
    cpusUsed,
    state,
    reason,
    holder,
    barred,
    failed,
    borrowed,
    parts: []
  };
}

/** @param {Span[]} spans */
function merged(spans) {
  /** @type {Span[]} */
  const result = [];
  for (const {start, end} of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && start <= last.end) {
      last.end = Math.max(last.end, end);
    } else {
      result.push({start, end});
    }
  }
  return result;
}

/**
 * @template T
 * @typedef {Omit<T, 'parts'> & {parts: SentPart[]}} Sent
 */

/**
 * Links the nodes and the reservations both ways.
 * @param {Omit<Overview, 'nodes'|'reservations'> & {nodes: NodeRow[], reservations:
 *     Sent<Reservation>[], drains: Sent<{team: string}>[], slurm_reservations:
 *     Sent<SlurmReservation>[]}} sent
 * @return {Overview}
 */
export function readOverview(sent) {
  const nodes = sent.nodes.map(readNode);
  /** @type {(parts: SentPart[], owner: Partial<Part>) => Part[]} */
  const link = (parts, owner) => parts.map(({host_list, rows, times}) => {
    const part = {
      hostList: host_list,
      nodes: rows.flatMap(([first, next]) => nodes.slice(first, next)),
      times: times.map(([start, end]) => ({start, end: end ?? Infinity})),
      ...owner,
    };
    part.nodes.forEach(node => node.parts.push(part));
    return part;
  });
  const reservations =
      sent.reservations
          .map(each => {
            /** @type {Reservation} */
            const reservation = {...each, parts: []};
            const parts = link(each.parts, {reservation});
            const times = merged(parts.flatMap(part => part.times));
            const span = {start: times[0]?.start, end: times[times.length - 1]?.end};
            return Object.assign(
                reservation, {parts, times, span, nodes: parts.flatMap(part => part.nodes)});
          })
          .filter(each => each.parts.length);
  // PrivateData hides a borrower's name on the node, but not on the lender's own loan.
  for (const node of sent.hides_teams ? nodes : []) {
    const next = nextPart(node, part => part.reservation);
    if (node.holder && next && next.span.start <= now())
      node.holder = next.part.reservation?.team ?? '';
  }
  sent.drains.forEach(each => link(each.parts, {drainsFor: each.team}));
  sent.slurm_reservations.forEach(each => link(each.parts, {inSlurm: each}));
  reservations.sort((a, b) => naturally(a.team, b.team) || a.span.start - b.span.start);
  return {...sent, nodes, reservations};
}

/**
 * @param {Span} a
 * @param {Span} b
 */
export const overlap = (a, b) => a.start < b.end && b.start < a.end;

/**
 * The first of a node's parts of that kind that has not ended, and its time.
 * @param {ClusterNode} node
 * @param {(part: Part) => unknown} isWanted
 * @param {number} time
 */
export function nextPart(node, isWanted, time = now()) {
  /** @type {?{part: Part, span: Span}} */
  let found = null;
  for (const part of node.parts) {
    const span = isWanted(part) ? part.times.find(each => each.end > time) : undefined;
    if (span && (!found || span.start < found.span.start)) found = {part, span};
  }
  return found;
}

/** Formatting dates is slow, and thousands of nodes share them. */
const texts = new WeakMap();

/**
 * @param {Span} span One of a part's.
 * @return {string}
 */
export function when(span) {
  if (!texts.has(span)) texts.set(span, during(span));
  return texts.get(span);
}

/**
 * What becomes of a node: "until A", "until A, then speech", or "vision from A until B".
 * @param {ClusterNode} node
 */
export function outlook(node) {
  const first = nextPart(node, part => part.reservation);
  if (!first) return '';
  if (!node.holder) return `${first.part.reservation?.team} ${when(first.span)}`;
  if (first.span.end === Infinity) return '';
  const then = nextPart(node, part => part.reservation, first.span.end);
  return when(first.span) +
      (then?.span.start === first.span.end ? `, then ${then.part.reservation?.team}` : '');
}

/** @param {SlurmReservation} reservation */
export function slurmName({name, maintenance, whole_nodes}) {
  if (!name) return 'A Slurm reservation that PrivateData hides';
  const kind = maintenance ? 'maintenance' : 'reservation';
  return `Slurm ${kind} ${name}${whole_nodes ? '' : ' (in part)'}`;
}

/**
 * @param {Part} part
 * @param {Span} span One of its times.
 */
export function describePart({reservation, inSlurm, drainsFor}, span) {
  if (inSlurm) return inSlurm.name ? `${slurmName(inSlurm)} ${when(span)}` : slurmName(inSlurm);
  if (!reservation) return `Drains for ${drainsFor} ${when(span)}`;
  const kind = kindOf(reservation);
  return `${reservation.team}${kind && ` (${kind})`} ${when(span)}`;
}

/** @param {string} repeat */
export const namesDays = repeat => !['never', 'daily', 'weekdays', 'weekly'].includes(repeat);

/** @param {Reservation} reservation */
export function kindOf({kind, lender, stands_in_for, repeat}) {
  if (kind === 'loan') return `on loan from ${lender}`;
  if (kind === 'stand_in') return `stands in for ${stands_in_for}`;
  if (repeat === 'never') return '';
  return namesDays(repeat) ? repeat.split(',').map(capitalised).join(', ') : repeat;
}

/** @param {Reservation} reservation */
export const repeats = reservation => reservation.repeat !== 'never';

/** @param {Reservation} reservation Whether its holder is yet to arrive, or to arrive again. */
export const hasStartToCome = reservation =>
    reservation.span.start > now() || (repeats(reservation) && reservation.times.length > 1);

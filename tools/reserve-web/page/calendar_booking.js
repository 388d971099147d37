// What a stretch of the calendar holds, and booking it.
/** @import {ClusterNode, Span} from './types.js' */
import {now} from './clock.js';
import {reserveNodes} from './editor.js';
import {firstFew, stateName} from './format.js';
import {obstaclesTo} from './obstacles.js';
import {state} from './state.js';
import {describePart, overlap} from './timetable.js';

/**
 * @param {ClusterNode} node
 * @param {Span} span
 */
export const entriesDuring = (node, span) =>
    node.parts
        .flatMap(
            part =>
                part.times.filter(each => overlap(each, span)).map(each => ({part, span: each})))
        .sort((a, b) => a.span.start - b.span.start);

/**
 * @param {ClusterNode} node
 * @param {Span} span
 */
export function describeStretch(node, span) {
  if (span.end <= now()) return 'Past';
  const entries = entriesDuring(node, span);
  const free = state.overview?.hides_teams ? 'None of your teams has it' :
      node.barred                          ? `Cannot be reserved: ${node.barred}` :
                                             'Unreserved';
  return [
    !entries.some(({part}) => part.reservation) && free,
    ...entries.slice(0, 3).map(({part, span}) => describePart(part, span)),
    entries.length > 3 && `${entries.length - 3} more`,
    node.failed && `${stateName(node)} now`,
  ].filter(Boolean)
      .join('. ');
}

/**
 * The free time around a moment, or else the next, within a span.
 * @param {ClusterNode} node
 * @param {Span} span
 * @param {number} time
 */
function freeTime(node, span, time) {
  let start = Math.max(span.start, now());
  for (const {part, span: held} of entriesDuring(node, span)) {
    if (!part.reservation || part.reservation.kind === 'stand_in') continue;
    if (held.start > Math.max(start, time)) return {start, end: held.start};
    start = Math.max(start, held.end);
  }
  return {start, end: span.end};
}

/**
 * Opens the editor with what is free of a selection.
 * @param {ClusterNode[]} nodes
 * @param {Span} span
 * @param {{node: ClusterNode, time: number}} origin Where it was begun.
 * @return {boolean} Whether anything is.
 */
export function book(nodes, span, origin) {
  const free = freeTime(origin.node, span, origin.time);
  const obstacle = obstaclesTo({times: [free], edited: null, lender: '', giver: ''});
  const names = (/** @type {boolean} */ areFree) =>
      nodes.filter(node => !obstacle(node) === areFree).map(node => node.name);
  if (free.start >= free.end || !names(true).length) return false;
  const note =
      names(false).length ? `Left out, as they cannot be had then: ${firstFew(names(false))}.` : '';
  reserveNodes({nodes: names(true), span: free, note});
  return true;
}

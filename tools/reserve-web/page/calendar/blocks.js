// What the calendar draws in the rows that are in view.
/** @import {ClusterNode, Part, Span} from '../data/types.js' */
/** @import {Scale} from './scale.js' */
import {now} from '../common/clock.js';
import {el} from '../common/dom.js';
import {countOf, hardware, stateName} from '../common/format.js';
import {colourOf} from '../common/widgets.js';
import {describePart, kindOf, overlap, slurmName} from '../data/timetable.js';
import {openReservation} from '../editing/details.js';

/** @typedef {{node: ClusterNode}|{node?: undefined, group: string, size: number}} Row */

/** In pixels. */
export const rowHeight = 28;

/**
 * As CSS.
 * @param {number} first
 * @param {number} count
 */
export const placeRows = (first, count) =>
    `top: ${first * rowHeight}px; height: ${count * rowHeight}px;`;

/**
 * @param {Row} row
 * @param {number} index
 */
export function rowName(row, index) {
  const style = placeRows(index, 1);
  if (!row.node)
    return el(
        'div.group', {style, 'data-key': `group ${row.group}`}, el('b', {}, row.group),
        ` ${countOf(row.size, 'node')}`);
  const {name, failed} = row.node;
  const title = `${name} · ${hardware(row.node)} · ${stateName(row.node)}`;
  return el(failed ? 'div.name.failed' : 'div.name', {style, title, 'data-key': name}, name);
}

/**
 * Neighbours that have the same times make one block.
 * @param {Row[]} rows
 * @param {number} offset The index of the first.
 */
function runsOf(rows, offset) {
  /** @type {{part: Part, first: number, count: number}[]} */
  const runs = [];
  /** @type {Map<Part, typeof runs[0]>} */
  const latest = new Map();
  rows.forEach(({node}, index) => node?.parts.forEach(part => {
    const run = latest.get(part);
    if (run && run.first + run.count === offset + index) return ++run.count;
    runs.push({part, first: offset + index, count: 1});
    latest.set(part, runs[runs.length - 1]);
  }));
  return runs;
}

/**
 * @param {Part} part
 * @param {Span} span
 * @param {string} style
 * @param {Scale} scale
 */
function block(part, span, style, scale) {
  const {reservation, inSlurm, drainsFor} = part;
  const open =
      `${span.start < scale.start ? '.from-before' : ''}${span.end > scale.end ? '.goes-on' : ''}`;
  if (inSlurm) return el(`div.block.in-slurm${open}`, {style}, el('span', {}, slurmName(inSlurm)));
  if (!reservation) return el('div.drain', {style: style + colourOf(drainsFor ?? '')});
  const {team, kind, reason} = reservation;
  const settings = {
    style: style + colourOf(team),
    tabindex: -1,  // the calendar's own cursor gets there
    'aria-label': `${describePart(part, span)}: ${part.hostList}`,
    onclick: () => openReservation(reservation, span.start),
  };
  const note = [kindOf(reservation), reason].filter(Boolean).join(' · ');
  return el(
      `button.block.${kind}${open}`, settings,
      el('span', {}, el('b', {}, team), note && ` ${note}`));
}

/**
 * @param {Row[]} rows
 * @param {number} offset The index of the first.
 * @param {Scale} scale
 */
export function blocksOf(rows, offset, scale) {
  return runsOf(rows, offset).flatMap(({part, first, count}) => {
    const place = (/** @type {Span} */ span) => scale.place(span) + placeRows(first, count);
    const blocks = part.times.filter(span => overlap(span, scale) && span.end > now()).map(span => {
      // Slurm's hidden ones are known only to be there now.
      const known = part.inSlurm?.name === '' ? {start: now(), end: now()} : span;
      return known.start < scale.end && known.end >= scale.start &&
          block(part, known, place(known), scale);
    });
    const rest = {start: part.times[part.times.length - 1].end, end: Infinity};
    if (!part.inSlurm?.repeats_further || !overlap(rest, scale)) return blocks;
    return [
      ...blocks,
      el('div.block.in-slurm.unsure', {style: place(rest)},
         el('span', {}, `${slurmName(part.inSlurm)} goes on repeating`))
    ];
  });
}

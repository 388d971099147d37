// What the calendar draws in the rows that are in view.
/** @import {ClusterNode, Part, Span} from '../data/types.js' */
/** @import {Scale} from './scale.js' */
import {day, daysLater, now} from '../common/clock.js';
import {el} from '../common/dom.js';
import {countOf, groupBy, hardware, stateName} from '../common/format.js';
import {colourOf} from '../common/widgets.js';
import {describePart, kindOf, overlap, slurmName} from '../data/timetable.js';
import {openReservation} from '../editing/details.js';

/** @typedef {{node: ClusterNode}|{node?: undefined, group: string, size: number}} Row */

/** In pixels. */
export const rowHeight = 28;
const clickableWidth = 14;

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
 * @param {boolean} isBrief
 */
function block(part, span, style, scale, isBrief) {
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
    onclick: () => openReservation(reservation, {part, span}),
  };
  const note = [kindOf(reservation), reason].filter(Boolean).join(' · ');
  return el(
      `button.block.${kind}${open}${isBrief ? '.brief' : ''}`, settings,
      el('span', {}, el('b', {}, team), note && ` ${note}`));
}

/** @typedef {{part: Part, span: Span, first: number, count: number}} Placed */

/**
 * In a month, two hours are three pixels. Such a block is drawn wider, and those of one node and
 * day stand side by side within that day.
 * @param {Placed[]} blocks
 * @param {number} least The shortest time that is wide enough to click.
 * @return {Map<Placed, Span>} Where to draw the brief ones.
 */
function widen(blocks, least) {
  const drawn = new Map();
  const brief = blocks.filter(({part, span}) => part.reservation && span.end - span.start < least)
                    .sort((a, b) => a.span.start - b.span.start);
  for (const [midnight, ofDay] of groupBy(brief, ({span}) => `${daysLater(span.start, 0, 0)}`)) {
    /** @type {Map<number, {left: number, all: number, freeFrom: number}>} By row. */
    const lanes = new Map();
    const lanesOf = (/** @type {Placed} */ {first, count}) =>
        Array.from({length: count}, (_, index) => {
          const lane = lanes.get(first + index) ?? {left: 0, all: 0, freeFrom: +midnight};
          lanes.set(first + index, lane);
          return lane;
        });
    for (const lane of ofDay.flatMap(lanesOf)) lane.left = ++lane.all;
    for (const each of ofDay) {
      const own = lanesOf(each);
      const most = (/** @type {'left'|'all'|'freeFrom'} */ key) =>
          Math.max(...own.map(lane => lane[key]));
      const length = Math.min(least, day / most('all'));
      const start = Math.max(
          most('freeFrom'), Math.min(each.span.start, +midnight + day - most('left') * length));
      for (const lane of own) Object.assign(lane, {left: lane.left - 1, freeFrom: start + length});
      drawn.set(each, {start, end: start + length});
    }
  }
  return drawn;
}

/**
 * @param {Row[]} rows
 * @param {number} offset The index of the first.
 * @param {Scale} scale
 * @param {number} width In pixels.
 */
export function blocksOf(rows, offset, scale, width) {
  const runs = runsOf(rows, offset);
  const blocks = runs.flatMap(
      run => run.part.times
                 .filter(span => overlap(span, scale) && span.end > now())
                 // Slurm's hidden ones are known only to be there now.
                 .map(span => ({
                        ...run,
                        span: run.part.inSlurm?.name === '' ? {start: now(), end: now()} : span
                      }))
                 .filter(({span}) => span.start < scale.end && span.end >= scale.start));
  // Where a whole day is narrower than that, the style sheet's least width has to do.
  const least = clickableWidth * (scale.end - scale.start) / width;
  const widened =
      least <= 2 * day && scale.view.days <= 31 ? widen(blocks, Math.min(least, day)) : new Map();
  const repeating = runs.flatMap(({part, first, count}) => {
    const rest = {start: part.times[part.times.length - 1].end, end: Infinity};
    if (!part.inSlurm?.repeats_further || !overlap(rest, scale)) return [];
    return el(
        'div.block.in-slurm.unsure', {style: scale.place(rest) + placeRows(first, count)},
        el('span', {}, `${slurmName(part.inSlurm)} goes on repeating`));
  });
  return [
    ...blocks.map(each => {
      const style = scale.place(widened.get(each) ?? each.span) + placeRows(each.first, each.count);
      return block(each.part, each.span, style, scale, each.span.end - each.span.start < least);
    }),
    ...repeating
  ];
}

// A column for each month, divided by what became of the hours. Beside it are those used elsewhere.
/** @import {Hours, Sums} from './statement.js' */
import {el} from '../common/dom.js';
import {percent} from '../common/widgets.js';

import {hoursText, monthName, parts} from './statement.js';

/** @param {Hours} hours */
export const wholeOf = hours => hours.held + hours.on_loan;

/**
 * @param {Hours} hours
 * @param {'width'|'height'} along
 */
export const stack = (hours, along) =>
    parts.filter(([key]) => hours[key] > 0)
        .map(([key, label]) => el(`i.${key}`, {
               style: `${along}: ${percent(hours[key], wholeOf(hours))}`,
               title: `${label}: ${hoursText(hours[key])}`
             }));

/** @param {number} most The axis has round numbers, up to at least this. */
function ticksUpTo(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * ([1, 2, 5].find(each => 4 * each * power >= most) ?? 10);
  return Array.from({length: Math.ceil(most / step) + 1}, (_, index) => index * step);
}

/**
 * @param {Sums} sums
 * @param {number[]} months
 * @param {string} label
 */
export function chart({byMonth}, months, label) {
  const heights = [...byMonth.values()].flatMap(hours => [wholeOf(hours), hours.used_elsewhere]);
  const ticks = ticksUpTo(Math.max(...heights, 0.04));
  const height = (/** @type {number} */ hours) => percent(hours, ticks[ticks.length - 1]);
  const columns = months.map(month => {
    const hours = byMonth.get(month);
    const bars = hours && [
      el('div.stack', {style: `height: ${height(wholeOf(hours))}`}, stack(hours, 'height')),
      el('div.used_elsewhere', {
        style: `height: ${height(hours.used_elsewhere)}`,
        title: `Used elsewhere: ${hoursText(hours.used_elsewhere)}`
      }),
    ];
    return el('div.month', {}, bars, el('span', {}, monthName(month)));
  });
  const lines = ticks.map(
      tick => el('div.tick', {style: `bottom: ${height(tick)}`}, el('span', {}, hoursText(tick))));
  const legend = [...parts, ['used_elsewhere', 'Used elsewhere']].map(
      ([key, text]) => el('li', {}, el(`i.dot.${key}`), text));
  return [
    el('div.chart', {role: 'img', 'aria-label': label}, lines, columns), el('ul.legend', {}, legend)
  ];
}

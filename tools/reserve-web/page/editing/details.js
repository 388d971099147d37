// One reservation in words, for the list and for those who may not change it.
/** @import {Block, Reservation, Span} from '../data/types.js' */
import {calendarDay, day, moment, now, timeOfDay, zoneName} from '../common/clock.js';
import {button, byId, dialog, el, update} from '../common/dom.js';
import {capitalised, countOf, firstFew, shortened, stateName, sum, timeLimit} from '../common/format.js';
import {badges, muted, smallButton} from '../common/widgets.js';
import {isAdministrator, mayChange} from '../data/state.js';
import {hasStartToCome, kindOf, repeats, when} from '../data/timetable.js';

import {release, replaceNode} from './actions.js';
import {editReservation} from './editor.js';

const box = dialog('details');

/**
 * The nodes that it does not have for all of its time.
 * @param {Reservation} reservation
 */
function exceptions({parts, times, span, repeat}) {
  const hasAll = (/** @type {typeof times} */ held) => repeat === 'never' ?
      held.length === 1 && held[0].end === span.end &&
          held[0].start <= Math.max(span.start, now()) :
      held.length === times.length;
  return parts.filter(part => !hasAll(part.times)).map(({hostList, times}) => {
    const more = times.length > 2 ? `, and ${countOf(times.length - 2, 'more time')}` : '';
    return `${shortened(hostList)}: ${times.slice(0, 2).map(when).join(', and ')}${more}`;
  });
}

/** @param {Reservation} reservation */
export function nodesCell(reservation) {
  const {id, host_list, nodes, reason} = reservation;
  const gpus = sum(nodes, node => node.gpus);
  const size = [`ID ${id}`, countOf(nodes.length, 'node'), gpus && countOf(gpus, 'GPU'), reason];
  const failed = nodes.filter(node => node.failed)
                     .map(node => `${node.name} is ${stateName(node).toLowerCase()}`);
  const odd = exceptions(reservation);
  return [
    el('code', {}, shortened(host_list)),
    el('small', {}, shortened(size.filter(Boolean).join(' · '))),
    ...odd.slice(0, 4).map(text => el('small', {}, text)),
    odd.length > 4 && el('small', {}, `and ${odd.length - 4} more with times of their own`),
    failed.length > 0 && el('small.error', {}, firstFew(failed, failed.length, 3)),
  ];
}

/** @param {Reservation} reservation */
export const startCell = ({span}) =>
    span.start > now() ? moment(span.start) : muted(`Since ${calendarDay(span.start)}`);

/** @param {Reservation} reservation */
export function endCell(reservation) {
  const {span, times} = reservation;
  if (!repeats(reservation)) return [span.end === Infinity ? muted('No end') : moment(span.end)];
  const more = `${countOf(times.length - 1, 'more time')}, until ${calendarDay(span.end)}`;
  return [moment(times[0].end), times.length > 1 && el('small', {}, more)];
}

/** @param {Span} span An occurrence. */
const hoursOf = ({start, end}) => end - start < day && `${timeOfDay(start)}–${timeOfDay(end)}`;

/** @param {Reservation} reservation */
export const termBadges = reservation => badges([
  capitalised(kindOf(reservation)),
  repeats(reservation) &&
      hoursOf(reservation.times.find(each => each.start > now()) ?? reservation.span),
  reservation.extra && 'Extra',
  reservation.max_time !== null && `Jobs of up to ${timeLimit(reservation.max_time)}`,
  !reservation.lend && 'Not lent',
  reservation.keep_idle > 0 && `Keeps ${reservation.keep_idle} idle`,
  !reservation.drain && reservation.times[reservation.times.length - 1].start > now() && 'No drain',
  reservation.requeue && hasStartToCome(reservation) && 'Requeues at its start',
  reservation.replace_down && 'Gets stand-ins',
  reservation.manifest && `From ${reservation.manifest}`,
]);

/** @param {Reservation} reservation */
function showDetails(reservation) {
  const {id, team, stands_in_for, host_list} = reservation;
  const terms = termBadges(reservation);
  const facts = {
    Nodes: nodesCell(reservation),
    Starts: [startCell(reservation)],
    Ends: endCell(reservation),
    ...(terms.length && {Terms: terms})
  };
  byId('details-title').textContent = `Reservation ${id} of ${team}`;
  /** @type {(text: string, act: () => void) => HTMLElement} */
  const action = (text, act) => smallButton(text, () => {
    box.close();
    act();
  });
  update(
      byId('details-text'),
      el('dl', {},
         Object.entries(facts).flatMap(
             ([name, content]) => [el('dt', {}, name), el('dd', {}, content)])),
      el('small', {}, `Times are in ${zoneName}`),
      stands_in_for && isAdministrator() &&
          el('div.toolbar', {},
             !reservation.nodes[0].failed &&
                 action(
                     `Keep it in place of ${stands_in_for}…`,
                     () => replaceNode(stands_in_for, host_list)),
             action('Release…', () => release(reservation))));
  box.showModal();
}

/**
 * @param {Reservation} reservation
 * @param {Block} [block] The one that was chosen in the calendar.
 */
export const openReservation = (reservation, block) =>
    mayChange(reservation) ? editReservation(reservation, block) : showDetails(reservation);

button('details-close').onclick = () => box.close();

// A reservation that loans or other bookings have split is several blocks in the calendar, but has
// one start and one end. Whoever moves those must know what else that takes away.
/** @import {Block, Reservation, Span} from '../data/types.js' */
import {moment, now} from '../common/clock.js';
import {firstFew, shortened} from '../common/format.js';
import {nextPart, repeats, when} from '../data/timetable.js';

/** @param {Reservation} reservation */
const blocksOf = reservation => repeats(reservation) ?
    [] :
    reservation.parts.flatMap(part => part.times.map(span => ({part, span})));

/** @param {Block[]} blocks */
const listOf = blocks => firstFew(
    blocks.map(({part, span}) => `${shortened(part.hostList)} ${when(span)}`), blocks.length, 3);

/** @param {Reservation} reservation */
export const hasEarlierEnds = reservation =>
    blocksOf(reservation).some(({span}) => span.end < reservation.span.end);

/**
 * @param {Reservation} reservation
 * @param {Block} [clicked]
 */
export function describeGaps(reservation, clicked) {
  if (!hasEarlierEnds(reservation)) return '';
  const all = `It is in several blocks: ${listOf(blocksOf(reservation))}.`;
  if (!clicked || clicked.span.end === reservation.span.end) return all;
  const {end} = clicked.span;
  const next = nextPart(clicked.part.nodes[0], part => part.reservation, end);
  const other = next?.span.start === end && next.part.reservation;
  const cause = other ? `, when ${other.kind === 'loan' ? 'loan' : 'reservation'} ${other.id} of ${
                            other.team} begins. To move that time, change that one` :
                        '';
  return `${all} The one that you clicked ends at ${moment(end)}${cause}.`;
}

/**
 * The blocks of which new times would leave nothing, in words. Empty if there are none.
 * @param {Reservation} reservation
 * @param {Span} wanted
 */
export function blocksLostBy(reservation, wanted) {
  const {start, end} = reservation.span;
  return listOf(
      blocksOf(reservation)
          .filter(
              ({span}) => (span.start > Math.max(start, now()) && span.start >= wanted.end) ||
                  (span.end < end && span.end <= wanted.start &&
                   wanted.start > Math.max(start, now()))));
}

// Why a node cannot go into the reservation that is being edited. The server has the last word.
/** @import {ClusterNode, Part, Reservation, Span} from '../data/types.js' */
import {isAdministrator} from '../data/state.js';
import {overlap, when} from '../data/timetable.js';

/**
 * @param {Part} part
 * @param {Span[]} times
 */
export const firstClash = (part, times) =>
    part.times.find(held => times.some(each => overlap(held, each)));

/**
 * @param {object} wish
 * @param {Span[]} wish.times In order.
 * @param {string[]} [wish.kept] The nodes that it has already.
 * @param {string} [wish.lender] Only its nodes will do, if there is one.
 * @param {string} [wish.giver] Its nodes will do too.
 * @return {(node: ClusterNode) => string} Empty where there is none.
 */
export function obstaclesTo({times, kept = [], lender = '', giver = ''}) {
  /** @type {Map<Part, Span|undefined>} */
  const clashes = new Map();
  /** @param {Part} part */
  const clash = part => {
    if (!clashes.has(part)) clashes.set(part, firstClash(part, times));
    return clashes.get(part);
  };
  /** @param {Reservation} held */
  const isLenders = held => held.team === lender && held.kind === 'reservation';
  /** @param {Reservation} held */
  const makesWay = held => held.kind === 'stand_in' || held.team === giver || isLenders(held);
  const own = new Set(kept);
  return node => {
    if (own.has(node.name)) return '';
    if (node.barred) return `Cannot be reserved: ${node.barred}`;
    for (const part of node.parts) {
      const span = part.reservation && !makesWay(part.reservation) && clash(part);
      if (span) return `Held by ${part.reservation?.team} ${when(span)}`;
    }
    if (!lender) return isAdministrator() ? '' : 'Ask an administrator';
    return node.parts.some(part => part.reservation && isLenders(part.reservation) && clash(part)) ?
        '' :
        `Not ${lender}'s then`;
  };
}

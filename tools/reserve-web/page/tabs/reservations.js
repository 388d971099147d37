// The list of reservations, by team.
/** @import {Overview, Reservation, Team} from '../data/types.js' */
import {now} from '../common/clock.js';
import {byId, el, update} from '../common/dom.js';
import {countOf, number} from '../common/format.js';
import {colourOf, empty, menuButton, meter, Pager, table, teamLabel} from '../common/widgets.js';
import {findTeam, isAdministrator, mayChange, mayEdit, mayEditAny, redraw} from '../data/state.js';
import {repeats} from '../data/timetable.js';
import {release, releaseAll, skipOccurrence} from '../editing/actions.js';
import {endCell, nodesCell, openReservation, startCell, termBadges} from '../editing/details.js';
import {editReservation, lendNodes} from '../editing/editor.js';

const pager = new Pager(25, redraw);

/** @param {Team} team */
function activity({name, gpus, gpus_used, gpus_used_by_others: others, waiting}) {
  const isKnown = gpus > 0 && gpus_used !== null;
  const facts = [
    isKnown && `${number(gpus_used)} of ${number(gpus)} GPUs in use`,
    others > 0 && `${number(others)} by others`,
    waiting && `${countOf(waiting, 'job')} waiting`,
  ];
  return [
    el('small', {}, facts.filter(Boolean).join(' · ')),
    isKnown && meter(gpus_used, gpus, colourOf(name))
  ];
}

/**
 * @param {Reservation} reservation
 * @param {Team} [team]
 */
function actionsFor(reservation, team) {
  const {kind} = reservation;
  const isOwn = mayEdit(reservation.team);
  const isLoanToCome = kind === 'loan' && reservation.span.start > now();
  const ending = isLoanToCome ? 'Call off…' : kind === 'loan' ? 'Give back…' : 'Release…';
  return {
    ...(mayChange(reservation) && {'Change…': () => editReservation(reservation)}),
    ...(isOwn && kind === 'reservation' && {'Lend nodes…': () => lendNodes(reservation)}),
    ...(isOwn && repeats(reservation) &&
        {'Skip an occurrence…': () => skipOccurrence(reservation)}),
    ...((isOwn || (isLoanToCome && mayEdit(reservation.lender))) &&
        {[ending]: () => release(reservation)}),
    ...(isOwn && team && {[`Release all of ${team.name}…`]: () => releaseAll(team)}),
  };
}

/**
 * @param {Reservation} reservation
 * @param {number} index
 * @param {Reservation[]} page
 */
function row(reservation, index, page) {
  const {id} = reservation;
  const team = findTeam(reservation.team);
  const isFirst = page[index - 1]?.team !== reservation.team;
  // The button is for the keyboard: its click reaches the row.
  const label =
      el('button.plain', {'aria-label': `Open reservation ${id} of ${reservation.team}`},
         teamLabel(reservation.team));
  const cells = [
    [label, ...(isFirst && team ? activity(team) : [])],
    nodesCell(reservation),
    startCell(reservation),
    endCell(reservation),
    termBadges(reservation),
  ];
  const menu = menuButton(`Actions for reservation ${id}`, actionsFor(reservation, team));
  return {
    settings: {
      'data-key': id,
      class: isFirst ? 'clickable' : 'clickable further',
      onclick: () => openReservation(reservation)
    },
    cells: mayEditAny() ? [...cells, menu] : cells,
  };
}

/** @param {Overview} overview */
export function drawReservations({reservations, hides_teams, own_teams}) {
  const none = !hides_teams ? 'No nodes are reserved' :
      own_teams             ? 'Your teams hold no nodes' :
                              'Unknown until Slurm answers';
  const headings = ['Team', 'Nodes', 'Starts', 'Ends', 'Terms'];
  const advice = isAdministrator() ? 'Choose Reserve nodes to give a team nodes of its own.' : '';
  update(
      byId('reservations'),
      reservations.length ?
          table(mayEditAny() ? [...headings, ''] : headings, pager.slice(reservations).map(row)) :
          empty(none, advice),
      pager.controls(reservations.length));
}

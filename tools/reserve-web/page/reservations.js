/** @import {Overview, Team} from './types.js' */
import {confirmWrite, release} from './confirm.js';
import {byId, el, update} from './dom.js';
import {openEditor} from './editor.js';
import {countOf, moment, number, shortened} from './format.js';
import {toggleMenu} from './menu.js';
import {isAdministrator, mayEdit, mayEditAny, redraw} from './state.js';
import {colourOf, empty, meter, Pager, table, teamLabel} from './widgets.js';

const pager = new Pager(25, redraw);

/** @param {Team} team */
function nodesCell({nodes, node_count, reservations}) {
  const reasons = new Set(reservations.flatMap(each => each.active && each.reason || []));
  const later = reservations.filter(each => !each.active).slice(0, 3);
  return [
    nodes ? el('code', {}, shortened(nodes)) : el('span.muted', {}, 'None yet'),
    nodes && el('small', {}, shortened([countOf(node_count, 'node'), ...reasons].join(' · '))),
    ...later.map(each => el('small', {}, `${shortened(each.nodes)} from ${moment(each.start)}`)),
  ];
}

/** @param {Team} team */
function gpusCell({name, gpus, gpus_used, gpus_used_by_others: others}) {
  if (!gpus) return el('span.muted', {}, 'No GPUs');
  return [
    `${number(gpus_used)} of ${number(gpus)}`,
    others > 0 && el('span.muted', {}, ` + ${number(others)} by others`),
    meter(gpus_used ?? 0, gpus, colourOf(name)),
  ];
}

/** @param {Team} team */
function endCell({reservations}) {
  const ends = [...new Set(reservations.map(each => each.end))];
  const first = ends.flatMap(end => end ?? []).sort()[0];
  if (!first) return el('span.muted', {}, 'No end');
  return [moment(first), ends.length > 1 && el('small', {}, 'Some nodes stay longer')];
}

/** @param {Team} team */
function menuButton({name, revision}) {
  const words = {
    title: `Clear the reservation of ${name}?`,
    action: 'Clear reservation',
    done: 'Reservation cleared',
  };
  const actions = {
    'Edit nodes': () => openEditor(name),
    'Clear reservation': () => confirmWrite(words, release(name, {revision})),
  };
  /** @param {Event} event */
  const onclick = event => {
    event.stopPropagation();
    if (event.currentTarget instanceof HTMLElement) toggleMenu(event.currentTarget, actions);
  };
  const settings = {'aria-label': `Actions for ${name}`, 'aria-haspopup': 'menu', onclick};
  return el('button.small.more', settings, '···');
}

/** @param {Team} team */
function row(team) {
  const {name} = team;
  const facts = [nodesCell(team), gpusCell(team), number(team.waiting), endCell(team)];
  if (!mayEdit(name)) {
    return {
      settings: {'data-key': name},
      cells: [teamLabel(name), ...facts, ...(mayEditAny() ? [''] : [])]
    };
  }
  // The button is for the keyboard: its click reaches the row.
  const label = el('button.plain', {'aria-label': `Edit ${name}`}, teamLabel(name));
  return {
    settings: {'data-key': name, class: 'clickable', onclick: () => openEditor(name)},
    cells: [label, ...facts, menuButton(team)],
  };
}

/** @param {Overview} overview */
export function drawReservations(overview) {
  const teams = overview.teams.filter(team => team.reservations.length);
  const headings = ['Team', 'Nodes', 'GPUs in use', 'Jobs waiting', 'Ends'];
  const advice = isAdministrator() ? 'Choose Reserve nodes to give a team nodes of its own.' : '';
  update(
      byId('reservations'),
      teams.length ?
          table(mayEditAny() ? [...headings, ''] : headings, pager.slice(teams).map(row)) :
          empty(
              overview.hides_teams ? 'Your teams hold no nodes' : 'No nodes are reserved', advice),
      pager.controls(teams.length));
}

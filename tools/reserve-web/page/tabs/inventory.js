/** @import {ClusterNode, Overview} from '../data/types.js' */
import {keepInAddress, keepValueInAddress} from '../common/address.js';
import {byId, el, input, select, update} from '../common/dom.js';
import {capitalised, isOutOfService, isUnreachable, naturally, stateName, usersOf} from '../common/format.js';
import {Search} from '../common/search.js';
import {empty, muted, Pager, setOptions, table, teamLabel} from '../common/widgets.js';
import {isAdministrator, redraw} from '../data/state.js';
import {describePart, nextPart, outlook} from '../data/timetable.js';
import {replaceButton} from '../editing/actions.js';

import {showTab} from './tabs.js';

/** @type {Record<string, (node: ClusterNode) => string|number>} */
const columns = {
  'Node': node => node.name,
  'Rack': node => node.rack,
  'GPU type': node => node.gpuType,
  'Free GPUs': node => node.gpus ? node.gpusFree ?? -1 : -1,
  'State': stateName,
  'Reserved by': node => node.holder,
};

const filters = [
  {list: select('by-rack'), column: 'Rack', all: 'All racks', none: 'No rack'},
  {list: select('by-type'), column: 'GPU type', all: 'All GPU types', none: 'No GPU'},
  {list: select('by-state'), column: 'State', all: 'All states', none: ''},
  {list: select('by-holder'), column: 'Reserved by', all: 'All teams', none: 'Unreserved'},
];

const anything = '*';
const onlyFree = input('only-free');
const pager = new Pager(100, redraw);
let order = {column: 'Node', descending: false};

function filter() {
  pager.page = 0;
  redraw();
}

const search = new Search(input('search'), filter);
for (const control of [onlyFree, ...filters.map(each => each.list)]) control.oninput = filter;
keepValueInAddress('search', search.field);
for (const {list} of filters) {
  // No rack, no GPU and no holder are choices too, and have an empty value.
  keepInAddress(list.id, () => list.options.length ? list.value : anything, value => {
    setOptions(list, [...new Set([anything, value])].map(each => [each, each]));
    list.value = value;
  }, anything);
}
keepInAddress('free', () => onlyFree.checked ? 'yes' : '', value => onlyFree.checked = !!value);

/** @param {{search?: string, rack?: string}} wanted */
export function showInInventory(wanted) {
  showTab('inventory');
  search.field.value = wanted.search ?? '';
  onlyFree.checked = false;
  for (const {list} of filters) list.value = anything;
  filters[0].list.value = wanted.rack ?? anything;
  filter();
  search.field.focus();
}

/** @param {ClusterNode[]} nodes */
function offerFilters(nodes) {
  for (const {list, column, all, none} of filters) {
    const values = new Set(nodes.map(node => String(columns[column](node))));
    if (list.selectedIndex > 0) values.add(list.value);  // it stays chosen when its last node goes
    setOptions(list, [[anything, all], ...[...values].sort(naturally).map(v => [v, v || none])]);
  }
}

/** @param {ClusterNode[]} nodes In the order of their names. */
function chosen(nodes) {
  let shown = search.filter(nodes).filter(node => !onlyFree.checked || node.gpusFree);
  for (const {list: {value}, column} of filters) {
    if (value !== anything) shown = shown.filter(node => columns[column](node) === value);
  }
  if (order.column === 'Node') return order.descending ? shown.reverse() : shown;
  const sign = order.descending ? -1 : 1;
  const keyed = shown.map(node => ({node, key: columns[order.column](node)}));
  /** @type {(a: string|number, b: string|number) => number} */
  const compare = (a, b) => a === b ? 0 : typeof a === 'number' ? a - +b : naturally(a, `${b}`);
  return keyed.sort((a, b) => sign * compare(a.key, b.key)).map(each => each.node);
}

/** @param {string} column */
function heading(column) {
  const current = order.column === column;
  const onclick = () => {
    order = {column, descending: current && !order.descending};
    pager.page = 0;
    redraw();
  };
  const direction = current && (order.descending ? 'descending' : 'ascending');
  return el('th', {'aria-sort': direction}, el('button.plain', {onclick}, column));
}

/** @param {ClusterNode} node */
function toneOf(node) {
  if (isOutOfService(node)) return isUnreachable(node) || node.state === 'down' ? '.bad' : '.warn';
  return node.state === 'idle' ? '.good' : node.cpusUsed ? '.busy' : '';
}

/** @param {ClusterNode} node */
function row(node) {
  const none = () => muted('–');
  const state = el(`span.badge${toneOf(node)}`, {}, stateName(node));
  const inSlurm = nextPart(node, part => part.inSlurm);
  const note =
      [node.reason, inSlurm && describePart(inSlurm.part, inSlurm.span)].filter(Boolean).join('; ');
  return {
    settings: {'data-key': node.name},
    cells: [
      el('span.team', {}, node.name),
      node.rack || none(),
      node.gpuType || none(),
      node.gpus && node.gpusFree !== null && node.state !== 'unknown' ?
          `${node.gpusFree} of ${node.gpus}` :
          none(),
      [state, note && el('small', {}, note), ...usersOf(node).map(text => el('small', {}, text))],
      [
        node.holder && !node.barred ? teamLabel(node.holder) :
                                      muted(capitalised(node.barred || 'unreserved')),
        el('small', {}, outlook(node))
      ],
      ...(isAdministrator() ? [replaceButton(node)] : []),
    ],
  };
}

/** @param {Overview} overview */
export function drawInventory({nodes}) {
  offerFilters(nodes);
  const shown = chosen(nodes);
  update(
      byId('inventory'),
      table(
          [...Object.keys(columns), ...(isAdministrator() ? [''] : [])],
          pager.slice(shown).map(row), heading),
      !shown.length && empty('No node matches', 'Change the search or the filters.'),
      pager.controls(shown.length));
}

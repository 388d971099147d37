// The Calendar tab: nodes down, and time across. Only the rows in view are drawn.
/** @import {ClusterNode} from '../data/types.js' */
/** @import {Row} from './blocks.js' */
import {keepInAddress, keepValueInAddress, updateAddress} from '../common/address.js';
import {daysLater, forField, now, timeOf} from '../common/clock.js';
import {button, byId, el, input, select, update} from '../common/dom.js';
import {grouped, rackName} from '../common/format.js';
import {Search} from '../common/search.js';
import {allNodes, isAdministrator, onSignOut, state} from '../data/state.js';

import {blocksOf, rowHeight, rowName} from './blocks.js';
import {Cursor} from './cursor.js';
import {Scale} from './scale.js';

/** @type {Record<string, (node: ClusterNode) => string>} */
const groupings = {
  rack: rackName,
  gpu: node => node.gpuType || 'No GPU'
};
/** Beyond those in view, so that scrolling shows no gap. */
const spareRows = 12;

const scroller = byId('calendar-scroller');
const length = select('calendar-length');
const grouping = select('calendar-grouping');
const search = new Search(input('calendar-search'), regroup);

let from = 0;
keepValueInAddress('view', length, 'month');
keepValueInAddress('group', grouping, 'rack');
keepValueInAddress('filter', search.field);
keepInAddress(
    'from', () => from > daysLater(now(), 1, 0) ? forField(from).slice(0, 10) : '',
    day => from = /^\d{4}-/.test(day) && timeOf(`${day}T12:00`) || 0);

let scale = new Scale(length.value, from);
/** @type {Row[]} */
let rows = [];
/** In pixels. */
let lanesWidth = 1;

/** @param {number} step */
function turnPage(step) {
  from = daysLater(scale.start, step * scale.view.days, 12);
  drawCalendar();
}

const cursor = new Cursor(() => ({rows, scale}), turnPage);

function drawRows() {
  const first = Math.max(0, Math.floor(scroller.scrollTop / rowHeight) - spareRows);
  const shown = rows.slice(first, first + Math.ceil(innerHeight / rowHeight) + 2 * spareRows);
  update(byId('calendar-names'), shown.map((row, index) => rowName(row, first + index)));
  update(byId('calendar-blocks'), blocksOf(shown, first, scale, lanesWidth));
}

function drawAxis() {
  lanesWidth = byId('calendar-lanes').clientWidth;
  const headings = scale.headings(lanesWidth);
  update(
      byId('calendar-headings'),
      headings.map(each => el('span', {style: scale.place(each)}, each.text)));
  update(
      byId('calendar-grid'),
      scale.weekends().map(each => el('i.weekend', {style: scale.place(each)})),
      headings.map(each => el('i.rule', {style: scale.place(each)})),
      scale.start < now() && el('i.past', {style: scale.place({start: scale.start, end: now()})}));
  byId('calendar-title').textContent = scale.title;
  button('calendar-earlier').ariaDisabled = String(scale.start <= now());
}

function caveat() {
  const {hides_teams, hides_nodes, slurm_trouble, slurm_last_seen} = state.overview ?? {};
  if (!rows.length) return 'No node matches.';
  if (hides_teams || hides_nodes) return 'PrivateData hides some of what the nodes hold.';
  return slurm_trouble && !slurm_last_seen ?
      `Draining and Slurm's own reservations are unknown until Slurm answers.` :
      '';
}

export function drawCalendar() {
  if (!state.overview || byId('panel-calendar').hidden) return;
  updateAddress();
  scale = new Scale(length.value, from);
  rows = grouped(search.filter(allNodes()), groupings[grouping.value])
             .flatMap(
                 ([group, nodes]) => [{group, size: nodes.length}, ...nodes.map(node => ({node}))]);
  byId('calendar-body').style.height = `${rows.length * rowHeight}px`;
  byId('calendar-caveat').textContent = caveat();
  byId('calendar-help').textContent = isAdministrator() ?
      'Click a reservation to change it, or drag over free time to book it. By keyboard: the arrows move, Shift selects, and Enter opens or books.' :
      'Click a reservation to open it. By keyboard: the arrows move, and Enter opens.';
  scroller.classList.toggle('bookable', isAdministrator());
  drawAxis();
  drawRows();
  cursor.draw();
}

function regroup() {
  scroller.scrollTop = 0;
  cursor.anchor = cursor.head = {row: 0, time: cursor.head.time};
  drawCalendar();
}

scroller.onscroll = drawRows;
length.onchange = drawCalendar;
grouping.onchange = regroup;
button('calendar-earlier').onclick = () => turnPage(-1);
button('calendar-later').onclick = () => turnPage(1);
button('calendar-today').onclick = () => {
  from = 0;
  drawCalendar();
};
addEventListener('resize', drawCalendar);
// The present moves on even while nothing changes.
setInterval(() => document.hidden || drawCalendar(), 60000);
onSignOut(() => rows = []);

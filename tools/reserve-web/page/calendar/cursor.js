// The calendar's selection, by pointer and by keyboard. It is a rectangle of cells.
/** @import {ClusterNode, Part, Span} from '../data/types.js' */
/** @import {Row} from './blocks.js' */
/** @import {Scale} from './scale.js' */
import {moment, now} from '../common/clock.js';
import {byId} from '../common/dom.js';
import {countOf, firstFew, stateName} from '../common/format.js';
import {isAdministrator, state} from '../data/state.js';
import {describePart, overlap} from '../data/timetable.js';
import {openReservation} from '../editing/details.js';
import {reserveNodes} from '../editing/editor.js';
import {obstaclesTo} from '../editing/obstacles.js';

import {placeRows, rowHeight} from './blocks.js';

const scroller = byId('calendar-scroller');
const lanes = byId('calendar-lanes');
const frame = byId('calendar-cursor');
const status = byId('calendar-status');

/** @typedef {{row: number, time: number}} Point */

export class Cursor {
  /** @type {Point} Where the selection was begun. */
  anchor = {row: 0, time: 0};
  head = this.anchor;
  isDragging = false;

  /**
   * @param {() => {rows: Row[], scale: Scale}} view
   * @param {(step: number) => void} turnPage
   */
  constructor(view, turnPage) {
    this.view = view;
    this.turnPage = turnPage;
    scroller.onkeydown = event => this.onKey(event);
    scroller.onfocus = () => scroller.matches(':focus-visible') && this.moveTo(this.head, false);
    lanes.onpointerdown = event => this.onPress(event);
    lanes.onpointermove = event => this.onPointerMove(event);
    lanes.onpointercancel = () => this.endDrag();
    lanes.onclick = () => this.endDrag() && this.book();
  }

  selection() {
    const {rows, scale} = this.view();
    const [first, last] = [this.anchor.row, this.head.row].sort((a, b) => a - b);
    const [from, to] =
        [this.anchor.time, this.head.time].map(time => scale.cellAt(time)).sort((a, b) => a - b);
    const nodes = rows.slice(first, last + 1).flatMap(row => row.node ?? []);
    const span = {start: scale.edges[from], end: scale.edges[to + 1]};
    return {first, last, nodes, span, isOneCell: first === last && from === to};
  }

  draw() {
    const {first, last, span, nodes} = this.selection();
    frame.hidden = !nodes.length;
    frame.className = this.isDragging ? 'dragging' : '';
    frame.style.cssText = this.view().scale.place(span) + placeRows(first, last - first + 1);
  }

  /**
   * @param {Point} point
   * @param {boolean} extend
   * @param {number} direction In which to pass a group's heading.
   */
  moveTo({row, time}, extend, direction = 1) {
    const {rows, scale} = this.view();
    let index = Math.max(1, Math.min(rows.length - 1, row));
    if (!rows[index]) return;
    if (!rows[index].node) index += direction;
    this.head = {row: index, time: Math.min(scale.end - 1, Math.max(time, scale.start, now()))};
    if (!extend) this.anchor = this.head;
    const top = index * rowHeight;
    const room = scroller.clientHeight - byId('calendar-axis').offsetHeight - rowHeight;
    scroller.scrollTop = Math.max(top - room, Math.min(scroller.scrollTop, top - rowHeight));
    this.draw();
    const {nodes, span, isOneCell} = this.selection();
    const times = `${moment(span.start)} to ${moment(span.end)}`;
    status.textContent = isOneCell ?
        `${nodes[0].name}, ${times}: ${describeStretch(nodes[0], span)}` :
        `${countOf(nodes.length, 'node')}, ${times}`;
  }

  book() {
    const {nodes, span} = this.selection();
    const node = this.view().rows[this.anchor.row]?.node;
    if (node && isAdministrator() && !book(nodes, span, {node, time: this.anchor.time}))
      status.textContent = 'Nothing is free there.';
  }

  /** @param {ClusterNode} node */
  openOrBook(node) {
    const {span, isOneCell} = this.selection();
    const entry = isOneCell && entriesDuring(node, span).find(({part}) => part.reservation);
    if (!entry || !entry.part.reservation) return this.book();
    openReservation(entry.part.reservation, entry);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const {rows, scale} = this.view();
    const {key, shiftKey} = event;
    const {row, time} = this.head;
    const node = rows[row]?.node;
    const page = Math.floor(scroller.clientHeight / rowHeight) - 2;
    const down = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: rows.length,
      Home: -rows.length
    }[key];
    const right = {ArrowRight: 1, ArrowLeft: -1}[key];
    const extend = shiftKey && isAdministrator();
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (down) {
      this.moveTo({row: row + down, time}, extend, Math.sign(down));
    } else if (right) {
      const cell = scale.cellAt(time) + right;
      if (!extend && (cell < 0 || cell === scale.cells)) this.turnPage(right);
      this.moveTo({row, time: scale.edges[cell] ?? scale.start - 1}, extend);
    } else if (key === 'Escape') {
      this.endDrag();
      this.moveTo(this.head, false);
    } else if (node && (key === 'Enter' || key === ' ')) {
      this.openOrBook(node);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  pointAt({clientX, clientY}) {
    const {left, top, width} = lanes.getBoundingClientRect();
    return {
      row: Math.floor((clientY - top) / rowHeight),
      time: this.view().scale.timeAt((clientX - left) / width)
    };
  }

  /** @param {PointerEvent} event */
  onPress(event) {
    const point = this.pointAt(event);
    if (event.button !== 0 || !this.view().rows[point.row]?.node) return;
    this.isDragging =
        isAdministrator() && !(event.target instanceof Element && event.target.closest('button'));
    // On a touch screen a drag scrolls the page, and the browser then cancels this selection.
    if (this.isDragging) lanes.setPointerCapture(event.pointerId);
    this.moveTo(point, false);
  }

  /** @param {PointerEvent} event */
  onPointerMove(event) {
    const point = this.pointAt(event);
    if (event.pointerType === 'touch') return;
    if (this.isDragging && !event.buttons) this.endDrag();
    if (this.isDragging) return this.moveTo(point, true, point.row > this.anchor.row ? -1 : 1);
    const node = this.view().rows[point.row]?.node;
    // A brief block is drawn wider than its time.
    const brief = event.target instanceof Element && event.target.closest('.brief')?.ariaLabel;
    if (node)
      status.textContent = brief ||
          `${node.name}: ${describeStretch(node, {start: point.time, end: point.time + 1})}`;
  }

  /** @return {boolean} Whether there was one. */
  endDrag() {
    const was = this.isDragging;
    this.isDragging = false;
    this.draw();
    return was;
  }
}

// What a stretch of the calendar holds, and booking it.

/**
 * @param {ClusterNode} node
 * @param {Span} span
 */
export const entriesDuring = (node, span) =>
    node.parts
        .flatMap(
            part =>
                part.times.filter(each => overlap(each, span)).map(each => ({part, span: each})))
        .sort((a, b) => a.span.start - b.span.start);

/**
 * @param {ClusterNode} node
 * @param {Span} span
 */
export function describeStretch(node, span) {
  if (span.end <= now()) return 'Past';
  const entries = entriesDuring(node, span);
  const free = state.overview?.hides_teams ?
      (state.overview.own_teams ? 'None of your teams has it' : 'Unknown') :
      node.barred ? `Cannot be reserved: ${node.barred}` :
                    'Unreserved';
  return [
    !entries.some(({part}) => part.reservation) && free,
    ...entries.slice(0, 3).map(({part, span}) => describePart(part, span)),
    entries.length > 3 && `${entries.length - 3} more`,
    node.failed && `${stateName(node)} now`,
  ].filter(Boolean)
      .join('. ');
}

/** @param {Part} part Whether a new reservation has to keep clear of it. A stand-in makes way. */
const isFirm = ({reservation}) => reservation && reservation.kind !== 'stand_in';

/**
 * The free time around a moment, or else the next, within a span.
 * @param {ClusterNode} node
 * @param {Span} span
 * @param {number} time
 */
function freeTime(node, span, time) {
  let start = Math.max(span.start, now());
  for (const {part, span: held} of entriesDuring(node, span)) {
    if (!isFirm(part)) continue;
    if (held.start > Math.max(start, time)) return {start, end: held.start};
    start = Math.max(start, held.end);
  }
  return {start, end: span.end};
}

/**
 * Opens the editor with what is free of a selection.
 * @param {ClusterNode[]} nodes
 * @param {Span} span
 * @param {{node: ClusterNode, time: number}} origin Where it was begun.
 * @return {boolean} Whether anything is.
 */
export function book(nodes, span, origin) {
  const free = freeTime(origin.node, span, origin.time);
  const obstacle = obstaclesTo({times: [free]});
  const names = (/** @type {boolean} */ areFree) =>
      nodes.filter(node => !obstacle(node) === areFree).map(node => node.name);
  if (free.start >= free.end || !names(true).length) return false;
  const inTheWay = entriesDuring(origin.node, span)
                       .filter(({part, span}) => isFirm(part) && span.end > now())
                       .map(({part, span}) => describePart(part, span));
  const notes = [
    inTheWay.length > 0 &&
        `These times are shorter than your selection, since ${origin.node.name} is taken: ${
            firstFew(inTheWay, inTheWay.length, 3)}.`,
    names(false).length > 0 && `Left out, as they cannot be had then: ${firstFew(names(false))}.`,
  ];
  reserveNodes({nodes: names(true), span: free, note: notes.filter(Boolean).join(' ')});
  return true;
}

// Small pieces that several tabs share.
/** @import {Child} from './dom.js' */
import {state} from '../data/state.js';

import {byId, el, update} from './dom.js';
import {number, sentence} from './format.js';

/** Lightness and chroma. */
const shades = [[.64, .16], [.5, .09], [.74, .08]];

/**
 * The server has given each team a number: see documents/team_colours.hpp.
 * @param {string} team Empty for unreserved.
 */
export function colourOf(team) {
  if (!team) return '';
  const colours = state.overview?.colours ?? {};
  if (!Object.hasOwn(colours, team)) return '--colour: var(--muted);';
  const hue = colours[team] % 10;
  const [lightness, chroma] = shades[Math.floor(colours[team] / 10)];
  // Hues that are next to each other differ in lightness too.
  return `--colour: oklch(${(lightness + (hue % 2 ? .06 : -.06)).toFixed(2)} ${chroma} ${
      (262 + 36 * hue) % 360});`;
}

/** @param {string} team */
export const teamLabel = team => el('span.team', {}, el('i.dot', {style: colourOf(team)}), team);

/** @param {string} text */
export const muted = text => el('span.muted', {}, text);

/** @param {(string|false)[]} texts */
export const badges = texts => texts.flatMap(text => text ? [el('span.badge', {}, text)] : []);

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {string} [label] Where the text alone does not say what it is for.
 */
export const smallButton = (text, onclick, label) =>
    el('button.small', {onclick, 'aria-label': label}, text);

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${whole > 0 ? Math.min(100, 100 * part / whole) : 0}%`;

/**
 * @param {number} part
 * @param {number} whole
 */
export const meter = (part, whole, style = '') =>
    el('div.bar', {style}, el('i', {style: `width: ${percent(part, whole)}`}));

/**
 * @param {'good'|'warn'|'bad'} tone
 * @param {string} title
 * @param {string} text
 * @param {...Child} more
 */
export const notice = (tone, title, text, ...more) =>
    el(`div.notice.${tone}`, {}, title && el('strong', {}, `${title} `), sentence(text), ...more);

/**
 * @param {string} title
 * @param {string} text
 */
export const empty = (title, text) => el('div.empty', {}, el('strong', {}, title), text);

/**
 * @param {string[]} headings The one of the buttons' column is empty.
 * @param {{settings: Record<string, unknown>, cells: (Child|Child[])[]}[]} rows
 * @param {(text: string) => HTMLElement} heading
 */
export function table(headings, rows, heading = text => el('th', {}, text)) {
  /** @type {(content: Child|Child[], column: number) => HTMLElement} */
  const cell = (content, column) =>
      el(headings[column] ? 'td' : 'td.end', {'data-label': headings[column]}, content);
  const head = headings.map(text => text ? heading(text) : el('th', {'aria-label': 'Actions'}));
  const body = rows.map(row => el('tr', row.settings, row.cells.map(cell)));
  return el('table', {}, el('thead', {}, el('tr', {}, head)), el('tbody', {}, body));
}

/**
 * @param {HTMLSelectElement} list
 * @param {string[][]} options Each a value and its text.
 */
export function setOptions(list, options) {
  update(list, options.map(([value, text]) => el('option', {value, 'data-key': value}, text)));
}

/** Shows a long list a page at a time. */
export class Pager {
  page = 0;

  /**
   * @param {number} size
   * @param {() => void} redraw
   */
  constructor(size, redraw) {
    this.size = size;
    this.redraw = redraw;
  }

  /**
   * @template T
   * @param {T[]} items
   */
  slice(items) {
    this.page = Math.max(0, Math.min(this.page, Math.ceil(items.length / this.size) - 1));
    return items.slice(this.page * this.size, (this.page + 1) * this.size);
  }

  /** @param {number} total */
  controls(total) {
    if (total <= this.size) return null;
    const first = this.page * this.size;
    const last = Math.min(total, first + this.size);
    /** @type {(text: string, step: number, disabled: boolean) => HTMLElement} */
    const turn = (text, step, disabled) => {
      const onclick = () => {
        if (disabled) return;
        this.page += step;
        this.redraw();
      };
      // Not `disabled`, which would drop the focus on the last page.
      return el('button.small', {'aria-disabled': String(disabled), onclick}, text);
    };
    return el(
        'div.pager', {'data-key': 'pager'},
        el('span', {}, `${number(first + 1)}–${number(last)} of ${number(total)}`),
        turn('Previous', -1, first === 0), turn('Next', 1, last === total));
  }
}

// The one pop-up menu. It lives outside the tables, so that a refresh leaves it open.

const menu = byId('menu');

/** @type {?HTMLElement} */
let opener = null;

function close() {
  menu.hidden = true;
  opener?.focus();
  opener = null;
}

/**
 * @param {HTMLElement} anchor
 * @param {Record<string, () => void>} actions By their labels.
 */
function toggleMenu(anchor, actions) {
  if (opener === anchor) return close();
  const items = Object.entries(actions).map(([label, act]) => {
    const onclick = () => {
      close();
      act();
    };
    return el('button', {role: 'menuitem', tabindex: -1, onclick}, label);
  });
  menu.replaceChildren(...items);
  menu.hidden = false;
  opener = anchor;
  const {bottom, right} = anchor.getBoundingClientRect();
  menu.style.top = `${bottom + scrollY + 4}px`;
  menu.style.right = `${document.documentElement.clientWidth - right - scrollX}px`;
  items[0].focus();
}

/**
 * @param {string} label
 * @param {Record<string, () => void>} actions By their labels. With none there is no button.
 */
export function menuButton(label, actions) {
  /** @param {Event} event */
  const onclick = event => {
    event.stopPropagation();
    if (event.currentTarget instanceof HTMLElement) toggleMenu(event.currentTarget, actions);
  };
  const settings = {'aria-label': label, 'aria-haspopup': 'menu', onclick};
  return Object.keys(actions).length > 0 && el('button.small.more', settings, '···');
}

menu.addEventListener('keydown', event => {
  const items = [...menu.querySelectorAll('button')];
  const at = items.findIndex(item => item === document.activeElement);
  const step = {ArrowDown: 1, ArrowUp: items.length - 1}[event.key];
  if (event.key === 'Escape' || event.key === 'Tab') close();
  if (!step) return;
  event.preventDefault();
  items[(at + step) % items.length].focus();
});

document.addEventListener('pointerdown', ({target}) => {
  if (opener && target instanceof Node && !menu.contains(target) && !opener.contains(target))
    close();
});

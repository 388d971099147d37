// Small pieces that several tabs share.
/** @import {Child} from './dom.js' */
import {el, update} from './dom.js';
import {number, sentence} from './format.js';

/** Teams take colours as they first appear, so that few teams get very different ones. */
const colours = new Map();

/** @param {string} team Empty for unreserved. */
export function colourOf(team) {
  if (!team) return '';
  if (!colours.has(team)) colours.set(team, Math.round(262 + colours.size * 137.5) % 360);
  return `--colour: oklch(.63 .16 ${colours.get(team)});`;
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

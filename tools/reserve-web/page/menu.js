// The one pop-up menu. It lives outside the tables, so that a refresh leaves it open.
import {byId, el} from './dom.js';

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

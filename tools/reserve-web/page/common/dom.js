// Elements are built from values and never from markup, so nobody's text can become code.

/** @typedef {Node|string|false|null|undefined} Child */

/** What update() has to carry over besides attributes. */
const properties = ['onclick', 'onchange', 'checked', 'indeterminate'];

/**
 * @param {string} tag With any classes: 'p.muted'.
 * @param {Record<string, unknown>} settings Attributes, `style`, and the properties above.
 * @param {...(Child|Child[])} children
 */
export function el(tag, settings = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(' ');
  for (const [key, value] of Object.entries(settings)) {
    if (properties.includes(key)) {
      Reflect.set(element, key, value);
    } else if (key === 'style') {
      element.style.cssText = String(value);  // the security policy forbids the attribute
    } else if (value !== false && value != null) {
      element.setAttribute(key, value === true ? '' : String(value));
    }
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {(Child|Child[])[]} children */
function nodesOf(children) {
  return children.flat().flatMap(
      child => !child ? [] : [typeof child === 'string' ? new Text(child) : child]);
}

/**
 * Gives an element these children by changing only what differs, so that a refresh disturbs no
 * focus, click or text selection. Elements with different `data-key`s are never merged.
 * @param {Element} parent
 * @param {...(Child|Child[])} children
 */
export function update(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  replaceContent(parent, children);
  if (hadFocus) keepFocusNear(parent);
}

/**
 * If the focus has gone with its element, the next Tab goes on from here and not from the top.
 * @param {Element} element
 */
export function keepFocusNear(element) {
  const isLost = document.activeElement?.matches('body, dialog:not([open]) *');
  if (!isLost || !(element instanceof HTMLElement)) return;
  if (!element.hasAttribute('tabindex')) element.tabIndex = -1;
  element.focus({preventScroll: true});
}

export const keepFocusInTab = () =>
    document.querySelectorAll('[role=tabpanel]:not([hidden])').forEach(keepFocusNear);

/**
 * @param {Element} parent
 * @param {(Child|Child[])[]} children
 */
function replaceContent(parent, children) {
  const old = [...parent.childNodes];
  /** @param {Node} node */
  const keyOf = node => node instanceof HTMLElement ? node.dataset.key : undefined;
  const keyed = new Map(old.map(node => [keyOf(node), node]));
  const unkeyed = old.filter(node => keyOf(node) === undefined).reverse();
  const wanted = nodesOf(children).map(node => {
    const match = keyOf(node) === undefined ? unkeyed.pop() : keyed.get(keyOf(node));
    return match?.nodeName === node.nodeName ? merge(match, node) : node;
  });
  const kept = new Set(wanted);
  old.filter(node => !kept.has(node)).forEach(node => node.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function merge(old, fresh) {
  if (old === fresh) return old;
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (value === null) {
      old.removeAttribute(name);
    } else if (name === 'style') {
      old.style.cssText = value;
    } else {
      old.setAttribute(name, value);
    }
  }
  for (const key of properties) {
    if (key in fresh) Reflect.set(old, key, Reflect.get(fresh, key));
  }
  replaceContent(old, [...fresh.childNodes]);
  return old;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function find(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`index.html has no ${type.name} #${id}`);
}

/**
 * @param {Element} parent
 * @param {string} selector
 */
export function part(parent, selector) {
  const element = parent.querySelector(selector);
  if (element instanceof HTMLElement) return element;
  throw new Error(`index.html has no ${selector} in #${parent.id}`);
}

export const byId = (/** @type {string} */ id) => find(id, HTMLElement);
export const input = (/** @type {string} */ id) => find(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => find(id, HTMLSelectElement);
export const button = (/** @type {string} */ id) => find(id, HTMLButtonElement);
export const dialog = (/** @type {string} */ id) => find(id, HTMLDialogElement);

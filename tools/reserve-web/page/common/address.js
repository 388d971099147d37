// The address names the tab and what is chosen in each, as in #calendar?view=week&from=2027-03-01.
// So a view can be linked to, and survives a reload.

/** @type {Map<string, {read: () => string, restore: (value: string) => void, usual: string}>} */
const choices = new Map();

export const tabInAddress = () => location.hash.slice(1).split('?')[0];

const queryInAddress = () => location.hash.replace(/^[^?]*/, '');

/**
 * @param {string} name
 * @param {() => string} read
 * @param {(value: string) => void} restore Anyone may have written the value.
 * @param {string} usual Which the address leaves out.
 */
export function keepInAddress(name, read, restore, usual = '') {
  choices.set(name, {read, restore, usual});
  restore(new URLSearchParams(queryInAddress()).get(name) ?? usual);
}

/**
 * @param {string} name
 * @param {HTMLInputElement|HTMLSelectElement} control
 * @param {string} usual
 */
export function keepValueInAddress(name, control, usual = '') {
  keepInAddress(name, () => control.value || usual, value => {
    // A list that is filled from the server has no options yet.
    if (control instanceof HTMLSelectElement && 'loaded' in control.dataset)
      control.replaceChildren(new Option(value, value));
    control.value = value;
    if (control.value !== value) control.value = usual;
  }, usual);
}

/** @param {string} tab */
export function addressOf(tab) {
  const query = new URLSearchParams(
      [...choices].flatMap(([name, {read, usual}]) => read() === usual ? [] : [[name, read()]]));
  return `#${tab}${`${query}` && `?${query}`}`;
}

export function updateAddress() {
  if (location.hash.startsWith('#token=')) return;  // which is about to be read
  const wanted = addressOf(tabInAddress());
  if (wanted !== (location.hash || '#')) history.replaceState(null, '', wanted);
}

// A link that names only a tab leaves the choices as they are.
addEventListener('hashchange', () => {
  const query = new URLSearchParams(queryInAddress());
  if (`${query}`) choices.forEach(({restore, usual}, name) => restore(query.get(name) ?? usual));
});

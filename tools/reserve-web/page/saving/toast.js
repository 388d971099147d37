// Tells what a write has done.
/** @import {Child} from '../common/dom.js' */
/** @import {WriteResult} from '../data/types.js' */
import {byId, el, keepFocusInTab, update} from '../common/dom.js';
import {answeredAt} from '../data/api.js';
import {onChange, onSignOut, state} from '../data/state.js';

import {requeuedJobs, warningsOf} from './outcome.js';

const place = byId('toast');
let timer = 0;

/** @type {?{since: number, onSync: () => void}} While Slurm is not in step. */
let waiting = null;

function dismiss() {
  const hadFocus = place.contains(document.activeElement);
  waiting = null;
  place.replaceChildren();
  if (hadFocus) keepFocusInTab();
}

/**
 * One that has more to say than its title stays until it is dismissed.
 * @param {string} title
 * @param {Child[]} more
 */
export function showToast(title, more = []) {
  clearTimeout(timer);
  waiting = null;
  const close = el('button.plain', {'aria-label': 'Dismiss', onclick: dismiss}, '×');
  update(place, el('div', {}, el('div', {}, el('strong', {}, title), more), close));
  if (!more.length) timer = setTimeout(dismiss, 8000);
}

/**
 * @param {string} done
 * @param {WriteResult} result
 */
export function announce(done, result) {
  const title = result.changes.length ? done :
      requeuedJobs(result).length     ? 'Jobs requeued' :
                                        'Nothing changed';
  if (result.in_step) return showToast(title, warningsOf(result, true));
  showToast(
      'Saved, but Slurm is not yet in step',
      [el('p', {}, 'The next sync will finish it.'), ...warningsOf(result, true)]);
  // The warnings may be about the sync that failed.
  const onSync = () =>
      showToast(`${title}, and Slurm is now in step`, warningsOf({...result, warnings: []}, true));
  waiting = {since: answeredAt, onSync};
}

onChange(() => waiting && (state.overview?.last_sync ?? 0) >= waiting.since && waiting.onSync());
onSignOut(dismiss);

// The dialog for a change that needs little more than a yes.
/** @import {Write, WriteResult} from '../data/types.js' */
import {byId, dialog, el, input} from '../common/dom.js';
import {countOf} from '../common/format.js';
import {state} from '../data/state.js';

import {Proposal} from './proposal.js';

const box = dialog('confirmation');
const proposal = new Proposal(box);
const reason = input('confirmation-reason');

/**
 * Shows what a write would do, and makes it if the user agrees.
 * @param {{title: string, action: string, done: string}} words
 * @param {() => Write} makeWrite
 * @param {object} more
 * @param {HTMLElement[]} [more.fields]
 * @param {boolean} [more.takesReason]
 * @param {(shown: ?WriteResult) => Record<string, unknown>} [more.guards]
 * @param {(result: WriteResult, sent: Write) => void} [more.onSaved]
 */
export function confirmWrite(
    {title, action, done}, makeWrite, {fields = [], takesReason = true, guards, onSaved} = {}) {
  if (proposal.saving) return box.showModal();
  byId('confirmation-title').textContent = title;
  byId('confirmation-fields').replaceChildren(...fields);
  reason.value = '';
  const write = () => {
    const {body, ...rest} = makeWrite();
    return {...rest, body: {...body, reason: reason.value || undefined}};
  };
  byId('confirmation-reason-field').hidden = !takesReason;
  proposal.open({write, words: {action, done, isDangerous: true}, guards, onSaved});
}

/**
 * A save requeues only the jobs that were shown. This asks about those that had started since.
 * @param {WriteResult} result
 * @param {Write} sent
 * @param {number|undefined} id Of the reservation.
 */
export function askAboutLateJobs(result, {body}, id) {
  if (body.running !== 'requeue' || state.overview?.mode !== 'enforce') return;
  const shown = new Set(String(body.requeue_only).split(','));
  const late = result.impact.running_jobs_of_other_teams.filter(
      job => job.requeueable && !shown.has(job.job) && !job.requeued_then && !job.from);
  if (!late.length || id === undefined) return;
  const words = {
    title: `Requeue ${countOf(late.length, 'more job')}?`,
    action: 'Requeue',
    done: 'Jobs requeued'
  };
  const why = 'The change is saved. It has left these running, since you had not been shown them.';
  // A reason would replace the reservation's own.
  confirmWrite(
      words, () => ({method: 'PATCH', path: `reservations/${id}`, body: {running: 'requeue'}}),
      {fields: [el('p', {}, why)], takesReason: false});
}

box.oninput = () => proposal.edited();

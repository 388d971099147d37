// The dialog for a change that needs little more than a yes.
/** @import {Write, WriteResult} from './types.js' */
import {byId, dialog, el, input} from './dom.js';
import {countOf} from './format.js';
import {Proposal} from './proposal.js';

const box = dialog('confirmation');
const proposal = new Proposal(box);
const reason = input('confirmation-reason');

/**
 * Shows what a write would do, and makes it if the user agrees.
 * @param {{title: string, action: string, done: string}} words
 * @param {() => Write} makeWrite
 * @param {{fields?: HTMLElement[], onSaved?: (result: WriteResult, write: Write) => void}} more
 */
export function confirmWrite({title, action, done}, makeWrite, {fields = [], onSaved} = {}) {
  if (proposal.saving) return box.showModal();
  byId('confirmation-title').textContent = title;
  byId('confirmation-fields').replaceChildren(...fields);
  reason.value = '';
  const write = () => {
    const {body, ...rest} = makeWrite();
    return {...rest, body: {...body, reason: reason.value || body.reason}};
  };
  // In an update, a reason would replace the reservation's own.
  byId('confirmation-reason-field').hidden = 'running' in makeWrite().body && !fields.length;
  proposal.open({write, words: () => ({action, done, isDangerous: true}), onSaved});
}

/**
 * A save requeues only the jobs that were shown. This asks about those that had started since.
 * @param {WriteResult} result
 * @param {number|undefined} id Of the reservation.
 */
export function askAboutLateJobs(result, id) {
  const late = result.impact.running_jobs_of_other_teams.filter(
      job => job.requeueable && !job.requeued && !job.requeued_then && !job.from);
  if (!late.length || id === undefined) return;
  const words = {
    title: `Requeue ${countOf(late.length, 'more job')}?`,
    action: 'Requeue',
    done: 'Jobs requeued'
  };
  confirmWrite(
      words, () => ({method: 'PATCH', path: `reservations/${id}`, body: {running: 'requeue'}}));
  byId('confirmation-fields')
      .append(
          el('p', {},
             'The change is saved. It has left these running, since you had not been shown them.'));
}

box.oninput = () => proposal.edited();

// What every dialog that makes a change shares: the impact, kept up to date, and the save.
/** @import {Child} from '../common/dom.js' */
/** @import {Change, Write, WriteResult} from '../data/types.js' */
import {moment, timeOf} from '../common/clock.js';
import {el, keepFocusInTab, part, update} from '../common/dom.js';
import {notice, smallButton} from '../common/widgets.js';
import {get, messageOf, preview, save, statusOf} from '../data/api.js';
import {refresh, signOuts, state} from '../data/state.js';

import {describeImpact, doesAnything, requeuedJobs} from './outcome.js';
import {announce, showToast} from './toast.js';
import {Unsaved} from './unsaved.js';

// A save must not requeue or strand a job that the user has not had the chance to read about. So
// the dialog notes when each such job first appeared in the preview.

/** A job that appears in the preview less than this before a click counts as unread. */
const millisecondsToNotice = 1500;
/** On a busy cluster the preview always changes, so a second save within this time goes ahead. */
const millisecondsToAnswer = 10000;

/** @param {WriteResult} result */
function harmsOf(result) {
  const running = result.impact.running_jobs_of_other_teams;
  const {jobs_with_nowhere_to_run: stranded, unseen_jobs_with_nowhere_to_run: unseen} =
      result.impact;
  return [
    ...requeuedJobs(result).map(({job}) => `requeue ${job}`),
    // A stored requeue whose start is brought forward to now is the watcher's to carry out.
    ...running.filter(job => job.requeued_then && !job.from).map(({job}) => `watcher ${job}`),
    ...stranded.map(({job}) => `strand ${job}`),
    ...(unseen ? [`strand ${unseen} unseen`] : []),
    ...result.warnings.map(text => `warn ${text}`),
  ];
}

/**
 * What a preview says will change. A reason is left out, since it is on display as it is typed.
 * @param {WriteResult} result
 */
const gistOf = result => JSON.stringify(
    [result.changes.map(line => line.replace(/, "(?:[^"\\]|\\.)*"/g, '')), result.impact.teams]);

class Noticed {
  /** @type {Map<string, number>} From when each harm on display counts as seen. */
  since = new Map();
  asked = {write: '', until: 0};

  /**
   * @param {WriteResult} result
   * @param {boolean} isAwaited The user is looking out for it.
   */
  display(result, isAwaited) {
    const from = performance.now() + (isAwaited ? 0 : millisecondsToNotice);
    this.since =
        new Map(harmsOf(result).map(harm => [harm, Math.min(this.since.get(harm) ?? from, from)]));
  }

  seen() {
    return [...this.since].flatMap(([harm, from]) => from <= performance.now() ? [harm] : []);
  }

  /** @param {WriteResult} result */
  hasNews(result) {
    const seen = new Set(this.seen());
    return harmsOf(result).some(harm => !seen.has(harm));
  }

  jobsToRequeue() { return this.seen().flatMap(harm => harm.match(/^requeue (.*)/)?.[1] ?? []); }

  /**
   * @param {Write} write
   * @param {WriteResult} result
   */
  askAgain(write, result) {
    this.display(result, true);
    this.asked = {write: JSON.stringify(write), until: performance.now() + millisecondsToAnswer};
  }

  /** @param {Write} write */
  wasJustAsked(write) {
    return this.asked.write === JSON.stringify(write) && performance.now() < this.asked.until;
  }
}

/**
 * @typedef {object} Plan
 * @property {() => Write|string} write Or what is missing.
 * @property {{action: string, done: string, isDangerous?: boolean}} words
 * @property {() => ?(() => Promise<boolean>)} [pending] A step for a save to finish first.
 * @property {(shown: ?WriteResult) => Record<string, unknown>} [guards] Further fields, for the
 *     save alone.
 * @property {() => unknown} [draft] What the user has chosen, beyond the dialog's fields.
 * @property {() => Child[]} [remedies] For a refusal.
 * @property {() => void} [draw]
 * @property {(result: WriteResult, write: Write) => void} [onSaved]
 */

/** @typedef {{tone: 'warn'|'bad', title: string, text: string}} Problem */

/** @return {Promise<Change[]>} Empty if they cannot be had. */
const latestChanges = () => get('history?last=20').then(answer => answer.history, () => []);

/** @param {unknown} error A conflict gives the number of a change, and people want its author. */
async function explain(error) {
  const text = messageOf(error);
  if (statusOf(error) !== 409) return text;
  await refresh();  // the ways on from here start from what the other change has left
  const id = text.match(/\(change (\d+)/)?.[1];
  const entry = id && (await latestChanges()).find(each => each.change === +id);
  return entry ?
      `${text} Change ${id} was made by ${entry.user} at ${moment(timeOf(entry.time))}.` :
      text;
}

/**
 * The two ways on when someone else has changed what is being edited.
 * @param {(keepsChanges: boolean) => void} rebase
 */
export function rebaseButtons(rebase) {
  return [
    smallButton('Keep my changes', () => rebase(true)),
    smallButton('Start from their change', () => rebase(false)),
  ];
}

export class Proposal {
  /** @type {Plan} */
  plan = {write: () => '', words: {action: '', done: ''}};
  /** @type {?WriteResult} The last preview. */
  result = null;
  /** The write that the preview, or the last refusal, was for. */
  previewed = '';
  /** @type {?Problem} One with a title stays until an edit. */
  problem = null;
  /** @type {?{after: number, changes: string}} A save that got no answer. */
  unanswered = null;
  noticed = new Noticed();
  saving = false;
  asking = false;
  /** How many previews were asked for. */
  questions = 0;
  editedAt = 0;
  timer = 0;

  /** @param {HTMLDialogElement} box */
  constructor(box) {
    this.box = box;
    this.saveButton = part(box, '.save');
    // The second half of a double click must not answer a question that the first has raised.
    this.saveButton.onclick = event => event.detail > 1 || this.submit();
    part(box, '.cancel').onclick = () => box.close();
    this.unsaved = new Unsaved(box, () => this.draw(), () => this.saving);
    box.onclose = keepFocusInTab;
  }

  /** @param {Plan} plan */
  open(plan) {
    Object.assign(
        this, {plan, result: null, previewed: '', unanswered: null, noticed: new Noticed()});
    this.edited();
    this.unsaved.start(plan.draft);
    this.box.showModal();
  }

  /** The impact is asked for after a pause in the clicking. */
  edited() {
    this.editedAt = performance.now();
    this.problem = this.unsaved.leaving = null;
    this.askIn(200);
    this.draw();
  }

  /** @param {number} milliseconds */
  askIn(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(), milliseconds);
  }

  /** The queue moves, so this goes on while the dialog is open. */
  async ask() {
    if (!this.box.open || this.asking) return;
    const write = this.plan.write();
    const began = performance.now();
    if (typeof write !== 'string' && !this.saving && !document.hidden) {
      this.asking = true;
      await this.lookForUnansweredSave();
      const question = this.questions + 1;
      const outcome = await this.tryOut(write);
      this.asking = false;
      if (JSON.stringify(write) !== JSON.stringify(this.plan.write())) return this.askIn(0);
      if (!this.saving && question === this.questions) this.show(write, outcome);
    }
    // Each preview makes RPCs, so repeat it less often if it is slow or the dialog is left alone.
    this.askIn(Math.max(2000, 5 * (performance.now() - began), (began - this.editedAt) / 60));
  }

  /**
   * @param {Write} write
   * @return {Promise<WriteResult|string>} Or why it would be refused.
   */
  tryOut(write) {
    ++this.questions;
    return preview(write).catch(explain);
  }

  /**
   * @param {Write} write
   * @param {WriteResult|string} outcome
   */
  show(write, outcome) {
    const isAnswerToEdit = this.previewed !== JSON.stringify(write);
    this.previewed = JSON.stringify(write);
    this.result = typeof outcome === 'string' ? null : outcome;
    if (this.result) this.noticed.display(this.result, isAnswerToEdit);
    if (!this.problem?.title)
      this.problem = typeof outcome === 'string' ? {tone: 'bad', title: '', text: outcome} : null;
    this.draw();
  }

  draw() {
    const {box, plan, problem, result, saveButton, saving} = this;
    plan.draw?.();
    const write = plan.write();
    const isFresh = this.previewed === JSON.stringify(write);
    const panel = part(box, '.impact');
    const waiting = isFresh ? 'The impact cannot be worked out.' : 'Working out the impact…';
    panel.ariaBusy = String(typeof write !== 'string' && !isFresh);
    // The last impact stays, greyed, until the next comes. But not one that says there is none.
    update(
        panel,
        typeof write === 'string'                 ? el('p.muted', {}, write) :
            result && (isFresh || result.changed) ? describeImpact(result) :
                                                    el('p.muted', {}, waiting));
    const remedies = problem?.tone === 'bad' && el('div', {}, plan.remedies?.());
    update(
        part(box, '.problem'), this.unsaved.question(),
        problem && notice(problem.tone, problem.title, problem.text, remedies));

    const {action, isDangerous} = plan.words;
    const isPointless = typeof write === 'string' || (isFresh && result && !doesAnything(result));
    saveButton.textContent = saving ? 'Saving…' : action;
    saveButton.className = `save ${isDangerous ? 'danger' : 'primary'}`;
    // Not `disabled`, which would drop the focus.
    saveButton.ariaDisabled = String(Boolean(saving || (isPointless && !plan.pending?.())));
    box.querySelectorAll(':scope > fieldset, .actions button:not(.save)')
        .forEach(each => each.toggleAttribute('disabled', saving));
  }

  async submit() {
    if (this.saveButton.ariaDisabled === 'true') return;
    if (![...this.box.querySelectorAll('input')].every(field => field.reportValidity())) return;
    const signOutsAtStart = signOuts;
    this.saveButton.focus();
    this.saving = true;
    this.problem = null;
    this.draw();
    try {
      const finish = this.plan.pending?.();
      const write = (!finish || await finish()) && this.plan.write();
      const guards = this.plan.guards?.(this.result);
      if (write && typeof write !== 'string' && await this.isAsShown(write))
        await this.save(write, guards);
    } finally {
      this.saving = false;
    }
    if (signOutsAtStart !== signOuts) return;
    if (this.problem && !this.box.open) this.box.showModal();  // a failure must not go unseen
    if (this.box.open) this.draw();
    if (this.problem) part(this.box, '.problem').scrollIntoView({block: 'nearest'});
  }

  /**
   * Previews once more before saving, and stops if that shows a change or harm that the user has
   * not seen. So it does after an edit whose preview had yet to come.
   * @param {Write} write
   */
  async isAsShown(write) {
    if (this.noticed.wasJustAsked(write)) return true;
    const shown = this.result;
    const outcome = await this.tryOut(write);
    if (typeof outcome === 'string') {
      this.fail(outcome);
      this.show(write, outcome);
      return false;
    }
    const hasNews = !shown || gistOf(shown) !== gistOf(outcome) || this.noticed.hasNews(outcome);
    if (hasNews) {
      this.problem = {
        tone: 'warn',
        title: 'Not saved yet.',
        text: 'The impact is not the one that was shown. Check it, and save again'
      };
      this.noticed.askAgain(write, outcome);
    }
    this.show(write, outcome);
    return !hasNews;
  }

  /**
   * @param {Write} write
   * @param {Record<string, unknown>} [guards]
   */
  async save(write, guards) {
    const {plan} = this;

    const only =
        write.body.running === 'requeue' && {requeue_only: this.noticed.jobsToRequeue().join(',')};
    const attempt = {after: state.overview?.last_change ?? 0, changes: `${this.result?.changes}`};
    try {
      const sent = {...write, body: {...write.body, ...only, ...guards}};
      const result = await save(sent);
      await refresh();
      this.box.close();
      announce(plan.words.done, result);
      // The callback may open this same dialog again.
      setTimeout(() => plan.onSaved?.(result, sent));
    } catch (error) {
      await refresh();
      if (!statusOf(error)) this.unanswered = attempt;
      this.fail(await explain(error));
      await this.lookForUnansweredSave();
    }
  }

  /** @param {string} text */
  fail(text) {
    this.problem = this.unanswered ?
        {tone: 'warn', title: 'It may have been saved.', text: `${text} The history will tell`} :
        {tone: 'bad', title: 'Not saved.', text};
  }

  async lookForUnansweredSave() {
    const {unanswered} = this;
    const entry = unanswered &&
        (await latestChanges())
            .find(
                ({change, user, changes}) => change > unanswered.after &&
                    user === state.session?.user && `${changes}` === unanswered.changes);
    if (!entry || unanswered !== this.unanswered) return;
    this.problem = this.unanswered = null;
    this.box.close();
    const unknown = 'The answer was lost, so what became of jobs is unknown.';
    showToast(
        this.plan.words.done,
        [el('p', {}, `The history has it as change ${entry.change}. ${unknown}`)]);
  }
}

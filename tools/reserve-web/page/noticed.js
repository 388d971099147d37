// Which parts of an impact the user has had the chance to see. A save does no harm beyond those.
/** @import {Write, WriteResult} from './types.js' */
import {requeuedJobs} from './outcome.js';

/** What turns up by itself just before a click has not been seen. */
const millisecondsToNotice = 1500;
/** On a busy cluster there is always news, so a prompt second save is taken as it is. */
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

export class Noticed {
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

// How a change is told: what it would do, and what it has done.
/** @import {RunningJob, StrandedJob, WriteResult} from '../data/types.js' */
import {moment, timeOf} from '../common/clock.js';
import {el} from '../common/dom.js';
import {advice, countOf, firstFew, groupBy, sentence, withLocalTimes} from '../common/format.js';
import {notice} from '../common/widgets.js';

/**
 * @param {HTMLElement[]} items
 * @param {number} most
 * @param {string} noun
 */
function list(items, most, noun) {
  const more = items.length - most;
  return el(
      'ul', {}, items.slice(0, most),
      more > 0 && el('li.muted', {}, `and ${countOf(more, `more ${noun}`)}`));
}

/** @param {string[]} lines Each starts with +, - or ~. */
export function changeList(lines) {
  const tag = (/** @type {string} */ line) => ({'+': 'li.added', '-': 'li.removed'}[line[0]]);
  return list(
      lines.map(line => el(tag(line) ?? 'li', {}, el('code', {}, withLocalTimes(line)))), 12,
      'line');
}

/**
 * @param {'warn'|'busy'} tone
 * @param {string} title
 * @param {string[]} lines One for each job.
 */
const jobList = (tone, title, lines) => lines.length > 0 &&
    el(`div.notice.${tone}`, {}, el('strong', {}, title),
       list(lines.map(line => el('li', {}, line)), 200, 'job'));

/**
 * @param {RunningJob} job
 * @param {boolean} isDone
 */
function fateOf({requeued, requeued_then, from}, isDone) {
  if (requeued) return isDone ? 'requeued' : 'will be requeued';
  const then = from ? ` at ${moment(timeOf(from))}` : '';
  if (requeued_then) return `will be requeued${then}`;
  if (from) return `may still be running there${then}`;
  return isDone ? 'still running there' : 'will keep running there';
}

/** @param {RunningJob} job */
function describeJob({job, nodes, user, end, requeued, requeued_then, requeueable}) {
  const ends = end ? `ends by ${moment(timeOf(end))}` : 'no time limit';
  const facts = requeued || requeued_then ?
      [user] :
      [user, ends, ...(requeueable ? [] : ['cannot be requeued'])];
  return `${job} on ${nodes} (${facts.join(', ')})`;
}

/**
 * @param {StrandedJob[]} stranded
 * @param {boolean} isDone
 */
function strandedLists(stranded, isDone) {
  /** @param {StrandedJob} job */
  function fate({from, once_requeued}) {
    const then = from && moment(timeOf(from));
    if (once_requeued && isDone && !then) return 'requeued with nowhere to run';
    if (once_requeued) return `will have nowhere to run once requeued${then ? ` at ${then}` : ''}`;
    if (then) return `may still be queued at ${then}, with nowhere to run`;
    return isDone ? 'left with nowhere to run' : 'will have nowhere to run';
  }
  /** @param {StrandedJob} job */
  const why = ({cause, until}) =>
      withLocalTimes(cause) + (until ? `; it waits until ${moment(timeOf(until))}` : '');
  return [...groupBy(stranded, fate)].map(([title, jobs]) => {
    const lines = [...groupBy(jobs, why)].map(
        ([cause, same]) => `${firstFew(same.map(each => each.job))} (${cause})`);
    return jobList('warn', `${countOf(jobs.length, 'job')} ${title}`, lines);
  });
}

/**
 * Everything that needs a second look. It comes first, where it is always in view.
 * @param {WriteResult} result
 * @param {boolean} isDone
 */
export function warningsOf({impact, warnings}, isDone) {
  const byFate = groupBy(impact.running_jobs_of_other_teams, job => fateOf(job, isDone));
  const running = [...byFate].map(([fate, jobs]) => {
    const whose = jobs.length === 1 ? 'another team' : 'other teams';
    const title = `${countOf(jobs.length, 'job')} of ${whose} ${fate}`;
    return jobList(fate.includes('requeued') ? 'warn' : 'busy', title, jobs.map(describeJob));
  });
  const nowhere = impact.jobs_steered_at ? 'may have nowhere to run' :
      isDone                             ? 'left with nowhere to run' :
                                           'will have nowhere to run';
  /** @type {(count: number, noun: string, fate: string) => false|HTMLElement} */
  const unseen = (count, noun, fate) =>
      count > 0 && notice('warn', '', `${countOf(count, noun)} that you may not see ${fate}`);
  return [
    ...running,
    ...strandedLists(impact.jobs_with_nowhere_to_run, isDone),
    unseen(impact.unseen_jobs_with_nowhere_to_run, 'queued job', nowhere),
    ...warnings.map(text => notice('warn', 'Note:', advice(text))),
    unseen(
        impact.unseen_running_jobs, 'running job',
        'may still be there when the nodes change hands'),
  ].flatMap(each => each || []);
}

/** @param {WriteResult} result */
export const requeuedJobs = result =>
    result.impact.running_jobs_of_other_teams.filter(job => job.requeued);

/** @param {WriteResult} result Of a dry run. */
export const doesAnything = result => result.changed || requeuedJobs(result).length > 0;

/** @param {WriteResult} result Of a dry run. */
export function describeImpact(result) {
  const {changed, changes, impact} = result;
  const warnings = warningsOf(result, false);
  const later = impact.jobs_steered_at ?
      ` at ${moment(timeOf(impact.jobs_steered_at))}, if still queued` :
      '';
  const effects = [
    ...result.remarks.map(advice),
    ...impact.teams.map(withLocalTimes),
    impact.jobs_steered > 0 &&
        `${countOf(impact.jobs_steered, 'queued job')} will be steered again${later}`,
    changed && !impact.jobs_steered && !warnings.length && 'No queued or running job is affected',
  ].flatMap(text => text ? [el('li', {}, sentence(text))] : []);
  const unchanged =
      doesAnything(result) ? 'The reservations stay as they are.' : 'Nothing would change.';
  return [
    ...warnings,
    changed ? changeList(changes) : el('p.muted', {}, unchanged),
    effects.length > 0 && el('ul.effects', {}, effects),
  ];
}

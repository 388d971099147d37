// How a change is told: what it would do, and that it is done.
/** @import {Impact, WriteResult} from './types.js' */
import {byId, el} from './dom.js';
import {countOf, firstFew, moment, sentence} from './format.js';
import {notice} from './widgets.js';

/** @param {string[]} lines Each starts with +, - or ~. */
export function changeList(lines) {
  const tag = (/** @type {string} */ line) => ({'+': 'li.added', '-': 'li.removed'}[line[0]]);
  const items = lines.slice(0, 12).map(line => el(tag(line) ?? 'li', {}, el('code', {}, line)));
  const more = lines.length - items.length;
  return el('ul', {}, items, more > 0 && el('li.muted', {}, `and ${countOf(more, 'more line')}`));
}

/**
 * @param {Impact['running_jobs_of_other_teams']} jobs
 * @param {string} fate
 */
function runningJobs(jobs, fate) {
  const labels = jobs.map(({job, user, end, requeued}) => {
    const ends = end ? `ends by ${moment(end)}` : 'no time limit';
    return `${job} (${requeued ? user : `${user}, ${ends}`})`;
  });
  const whose = jobs.length === 1 ? 'another team' : 'other teams';
  return jobs.length > 0 &&
      `${countOf(jobs.length, 'running job')} of ${whose} will ${fate}: ${firstFew(labels)}`;
}

/** @param {WriteResult} result Of a dry run. */
export function describeImpact({changed, changes, impact, warnings}) {
  const running = impact.running_jobs_of_other_teams.map(
      job => ({...job, requeued: job.requeued || job.requeued_then}));
  const stranded = impact.jobs_with_nowhere_to_run.map(({job, cause}) => `${job} (${cause})`);
  const effects = [
    ...impact.teams,
    impact.jobs_steered > 0 &&
        `${countOf(impact.jobs_steered, 'queued job')} will be steered again`,
    runningJobs(running.filter(job => !job.requeued), 'keep running there'),
    runningJobs(running.filter(job => job.requeued), 'be requeued'),
    impact.unseen_running_jobs > 0 &&
        `${
            countOf(
                impact.unseen_running_jobs,
                'running job')} that you may not see will keep running there`,
    impact.unseen_jobs_with_nowhere_to_run > 0 &&
        `${
            countOf(
                impact.unseen_jobs_with_nowhere_to_run,
                'queued job')} that you may not see will have nowhere to run`,
    changed && !impact.jobs_steered && !running.length && !impact.unseen_running_jobs &&
        !warnings.length && 'No queued or running job is affected',
  ].flatMap(text => text ? [el('li', {}, sentence(text))] : []);
  const nowhere = `${countOf(stranded.length, 'job')} will have nowhere to run:`;
  return [
    changed ? changeList(changes) : el('p.muted', {}, 'Nothing would change.'),
    effects.length > 0 && el('ul.effects', {}, effects),
    stranded.length > 0 && notice('warn', nowhere, firstFew(stranded)),
    ...warnings.map(text => notice('warn', 'Note:', text)),
  ];
}

/**
 * One that has warnings stays until it is dismissed.
 * @param {string} title
 * @param {WriteResult} result
 */
export function announce(title, {changed, in_step, warnings}) {
  const heading = !in_step ? 'Saved, but Slurm is not yet in step' : changed ? title : 'Already so';
  const lines = in_step ? warnings : [...warnings, 'reservectl sync will finish it'];
  const toast =
      el('div', {},
         el('div', {}, el('strong', {}, heading), lines.map(text => el('p', {}, sentence(text)))),
         el('button.plain', {'aria-label': 'Dismiss', onclick: () => toast.remove()}, '×'));
  byId('toast').replaceChildren(toast);
  if (!lines.length) setTimeout(() => toast.remove(), 8000);
}

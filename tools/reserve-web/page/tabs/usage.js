// Each team's held GPU-hours as a bar, divided by what became of them.
import {byId, el, select, update} from '../common/dom.js';
import {sum} from '../common/format.js';
import {empty, notice, percent, table, teamLabel} from '../common/widgets.js';
import {get, messageOf} from '../data/api.js';
import {signOuts} from '../data/state.js';

/** @typedef {Record<string, number>} Hours */

const shares = Object.entries({
  used_by_team: 'Used by the team',
  used_by_others: 'Used by others',
  idle: 'Idle',
  down: 'Out of service',
  unobserved: 'Not observed',
});

const period = select('period');
const large = new Intl.NumberFormat(undefined, {maximumFractionDigits: 0});
const small = new Intl.NumberFormat(undefined, {maximumSignificantDigits: 2});

/** @param {number} value */
const hoursText = value => (value >= 10 ? large : small).format(value);

/**
 * @param {string} team
 * @param {Hours} hours
 * @param {number} most
 */
function row(team, hours, most) {
  const parts =
      shares.map(([key]) => el(`i.${key}`, {style: `width: ${percent(hours[key], hours.held)}`}));
  const bar = el('div.bar', {style: `width: ${percent(hours.held, most)}`}, parts);
  const cells = [
    [teamLabel(team), bar], el('b', {}, hoursText(hours.held)),
    ...shares.map(([key]) => hoursText(hours[key])), hoursText(hours.used_by_short_jobs)
  ];
  return {settings: {'data-key': team}, cells};
}

/** @param {{team: string, gpu_hours: Hours}[]} usage A row for each team and GPU type. */
function chart(usage) {
  /** @type {Map<string, Hours>} */
  const byTeam = new Map();
  for (const {team, gpu_hours} of usage.filter(each => each.gpu_hours.held > 0)) {
    const hours = byTeam.get(team) ?? {};
    for (const [key, value] of Object.entries(gpu_hours)) hours[key] = (hours[key] ?? 0) + value;
    byTeam.set(team, hours);
  }
  const teams = [...byTeam].sort(([, a], [, b]) => b.held - a.held);
  if (!teams.length) return [empty('No GPUs were held in this period', '')];
  const total = (/** @type {string} */ key) => sum(teams, ([, hours]) => hours[key]);
  return [
    table(
        ['Team', 'Held', ...shares.map(([, label]) => label), 'Lent to short jobs'],
        teams.map(([team, hours]) => row(team, hours, teams[0][1].held))),
    el('ul.legend', {}, shares.map(([key, label]) => el('li', {}, el(`i.dot.${key}`), label))),
    total('unobserved') > total('held') / 10 &&
        el('p.pager', {}, 'Time is observed only while the watcher runs and Slurm answers.'),
  ];
}

export async function loadUsage() {
  const [days, signOutsAtStart] = [period.value, signOuts];
  const content =
      await get(`report?days=${days}`)
          .then(
              report => chart(report.usage),
              error => [notice('bad', 'The report cannot be loaded.', messageOf(error))]);
  if (days === period.value && signOutsAtStart === signOuts) update(byId('usage'), content);
}

period.onchange = loadUsage;

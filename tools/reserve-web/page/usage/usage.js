// The Usage tab: a statement by month, made to be printed.
/** @import {Hours, ReportRow, Sums} from './statement.js' */
import {keepValueInAddress, updateAddress} from '../common/address.js';
import {moment, now, timeOf} from '../common/clock.js';
import {button, byId, el, select, update} from '../common/dom.js';
import {groupBy, naturally, sum} from '../common/format.js';
import {empty, notice, Pager, percent, setOptions, table, teamLabel} from '../common/widgets.js';
import {get, messageOf} from '../data/api.js';
import {onSignOut, signOuts} from '../data/state.js';
import {showToast} from '../saving/toast.js';

import {chart, stack, wholeOf} from './chart.js';
import {firstDayOf, hoursText, monthName, monthOf, parts, sumUp} from './statement.js';

/**
 * @typedef {object} BorrowerRow
 * @property {?string} gpu_type
 * @property {?string} account
 * @property {'short_job'|'scavenger'|'other'} kind
 * @property {number} gpu_hours
 * @property {number} node_hours
 */

/**
 * @typedef {object} Report
 * @property {number[]} months
 * @property {string} team Empty for all.
 * @property {string} end
 * @property {ReportRow[]} usage Of all teams.
 * @property {BorrowerRow[]} borrowers Of the one team.
 */

/**
 * From the present month: a period's first, and the one after its last.
 * @type {Record<string, (month: number) => number[]>}
 */
const periods = {
  'month': month => [month, month + 1],
  'last-month': month => [month - 1, month],
  '3-months': month => [month - 2, month + 1],
  '12-months': month => [month - 11, month + 1],
  'year': month => [month - month % 12, month + 1],
  'last-year': month => [month - month % 12 - 12, month - month % 12],
};

/** A GPU node counts by its GPUs. Only a node that has none counts as a whole. */
const units = /** @type {const} */ ([
  {unit: 'gpu_hours', title: 'GPU-hours', hasGpus: true},
  {unit: 'node_hours', title: 'Node-hours on nodes without GPUs', hasGpus: false},
]);

const period = select('period');
const teamChoice = select('usage-team');
const pagers = units.map(() => new Pager(10, draw));
const allTeams = '*';

/** @type {?Report} */
let report = null;
let trouble = '';
let isPrinting = false;
/** When to load it again, by performance.now(). */
let dueAt = 0;

function question() {
  const present = monthOf(now());
  const [first, next] = periods[period.value](present);
  const day = (/** @type {number} */ month) => firstDayOf(month).toISOString().slice(0, 10);
  const team = teamChoice.value === allTeams ? '' : teamChoice.value;
  const query = new URLSearchParams({start: day(first), ...(next <= present && {end: day(next)})});
  const ofTeam = team && `&${new URLSearchParams({team})}`;
  const months = Array.from({length: next - first}, (_, index) => first + index);
  return {team, months, query: `${query}`, ofTeam};
}

/**
 * @param {string} team
 * @param {Sums} sums
 * @param {number} most Of any team.
 */
function rowsOf(team, {total, byMonth}, most) {
  /** @param {Hours} hours */
  const figures = hours => ['held', ...parts.map(([key]) => key), 'used_elsewhere'].map(
      key => hoursText(hours[key]));
  const bar =
      el('div.bar', {style: `width: ${percent(wholeOf(total), most)}`}, stack(total, 'width'));
  return [
    {
      settings: {'data-key': team, class: 'total'},
      cells: [[teamLabel(team), bar], ...figures(total)]
    },
    ...[...byMonth].sort(([a], [b]) => a - b).map(([month, hours]) => ({
                                                    settings: {'data-key': `${team} ${month}`},
                                                    cells: [monthName(month), ...figures(hours)]
                                                  })),
  ];
}

/**
 * @param {BorrowerRow[]} rows
 * @param {'gpu_hours'|'node_hours'} unit
 */
function borrowersTable(rows, unit) {
  const kinds = {short_job: 'Short jobs', scavenger: 'Scavengers', other: 'Other jobs'};
  const lines = [...groupBy(rows, row => `${row.account} ${row.kind}`)]
                    .map(([key, same]) => ({key, ...same[0], hours: sum(same, row => row[unit])}))
                    .filter(line => line.hours > 0)
                    .sort((a, b) => b.hours - a.hours)
                    .map(({key, account, kind, hours}) => ({
                           settings: {'data-key': key},
                           cells: [account ?? 'Private', kinds[kind], hoursText(hours)]
                         }));
  return lines.length > 0 &&
      el('div.borrowers', {}, table(['Lent to account', 'As', 'Hours'], lines));
}

/** @param {Report} shown */
const sections = ({months, team, usage, borrowers}) =>
    units.flatMap(({unit, title, hasGpus}, index) => {
      /** @param {{gpu_type: ?string}} row */
      const counts = row => (row.gpu_type !== null) === hasGpus;
      const {all, teams} =
          sumUp(usage.filter(row => counts(row) && (!team || row.team === team)), unit);
      if (!teams.length) return [];
      const most = Math.max(...teams.map(([, sums]) => wholeOf(sums.total)));
      const pager = pagers[index];
      const rows =
          (isPrinting ? teams : pager.slice(teams)).flatMap(([name,
                                                              sums]) => rowsOf(name, sums, most));
      return el(
          'section', {'data-key': unit, 'aria-label': title}, el('h3.inset', {}, title),
          chart(all, months, `${title} by month. The table below has the figures.`),
          table(
              ['Team and month', 'Held', ...parts.map(([, label]) => label), 'Used elsewhere'],
              rows),
          !isPrinting && pager.controls(teams.length),
          borrowersTable(borrowers.filter(counts), unit),
          all.total.unobserved > all.total.held / 10 &&
              el('p.pager', {}, 'Time is observed only while the watcher runs and Slurm answers.'));
    });

function draw() {
  const content = report ? sections(report) : [];
  const names = [
    ...new Set(report?.months.filter((_, index, all) => index === 0 || index === all.length - 1))
  ].map(monthName);
  byId('usage-title').textContent =
      report ? `Usage of ${report.team || 'all teams'}, ${names.join(' – ')}` : 'Usage';
  byId('usage-notes').hidden = !content.length;
  byId('usage-until').textContent = report ? `Counted until ${moment(timeOf(report.end))}.` : '';
  update(
      byId('usage'),
      trouble &&
          notice(
              'bad', report ? 'These may be out of date.' : 'The report cannot be loaded.',
              trouble),
      report && !content.length && empty('No nodes were held in this period', ''), content);
}

async function load() {
  updateAddress();
  const began = performance.now();
  dueAt = began + 30000;
  const [asked, signOutsAtStart] = [question(), signOuts];
  const {team, months, query, ofTeam} = asked;
  const answers = await Promise
                      .all([
                        get(`report?by=month&${query}`),
                        team ? get(`report?borrowers=1&${query}${ofTeam}`) : {borrowers: []}
                      ])
                      .catch(messageOf);
  if (JSON.stringify(asked) !== JSON.stringify(question()) || signOutsAtStart !== signOuts) return;
  trouble = typeof answers === 'string' ? answers : '';
  // A year of many teams is a large answer, in which little changes.
  dueAt = trouble ? 0 : performance.now() + Math.max(15000, 100 * (performance.now() - began));
  if (typeof answers !== 'string') {
    const [{end, usage}, {borrowers}] = answers;
    report = {months, team, end, usage, borrowers};
  }
  const teams = new Set([team, ...report?.usage.map(row => row.team) ?? []].filter(Boolean));
  setOptions(
      teamChoice,
      [[allTeams, 'All teams'], ...[...teams].sort(naturally).map(name => [name, name])]);
  teamChoice.value = team || allTeams;
  draw();
}

export const loadUsage = () => performance.now() >= dueAt && load();

async function download() {
  const {team, months, query, ofTeam} = question();
  try {
    const csv = new Blob([await get(`report.csv?by=month&${query}${ofTeam}`)], {type: 'text/csv'});
    const name =
        ['usage', team, firstDayOf(months[0]).toISOString().slice(0, 7)].filter(Boolean).join('-');
    const href = URL.createObjectURL(csv);
    el('a', {href, download: `${name}.csv`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  } catch (error) {
    showToast('The CSV cannot be loaded', [el('p', {}, messageOf(error))]);
  }
}

keepValueInAddress('period', period, '12-months');
keepValueInAddress('team', teamChoice, allTeams);
period.onchange = teamChoice.onchange = () => {
  report = null;  // or a failure would leave another period's figures under this one's name
  load();
};
button('usage-csv').onclick = download;
button('usage-print').onclick = () => print();
for (const type of ['beforeprint', 'afterprint']) {
  addEventListener(type, () => {
    isPrinting = type === 'beforeprint';
    draw();
  });
}
onSignOut(() => [report, trouble, dueAt] = [null, '', 0]);
addEventListener('hashchange', () => report && load());

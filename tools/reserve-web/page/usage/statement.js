// The report, summed up by team and month.
import {hour, timeOf} from '../common/clock.js';
import {naturally} from '../common/format.js';
import {state} from '../data/state.js';

/** @typedef {Record<string, number>} Hours By the report's names, and two of `parts`. */

/**
 * @typedef {object} ReportRow
 * @property {string} team
 * @property {?string} gpu_type
 * @property {string} start
 * @property {Hours} gpu_hours
 * @property {Hours} node_hours
 */

/** What became of the hours that a team had or had loaned out. Together they are all of them. */
export const parts = Object.entries({
  used_by_team: 'Used by the team',
  used_by_short_jobs: 'Lent to short jobs',
  used_by_the_rest: 'Lent to scavengers and others',
  on_loan: 'Loaned to teams',
  idle_while_queued: 'Idle while jobs waited',
  idle_otherwise: 'Idle otherwise',
  down: 'Out of service',
  unobserved: 'Not observed',
});

const large = new Intl.NumberFormat(undefined, {maximumFractionDigits: 0});
const small = new Intl.NumberFormat(undefined, {maximumFractionDigits: 2});

/** @param {number} value */
export const hoursText = value => (value >= 10 ? large : small).format(value);

/**
 * Months are those of the server's zone, in which its sums are exact. One is counted from year 0.
 * @param {number} time
 */
export function monthOf(time) {
  const date = new Date(1000 * (time + (state.overview?.server_offset ?? 0)));
  return 12 * date.getUTCFullYear() + date.getUTCMonth();
}

/** @param {number} month */
export const firstDayOf = month => new Date(Date.UTC(Math.floor(month / 12), month % 12));

const monthFormat =
    new Intl.DateTimeFormat(undefined, {month: 'short', year: 'numeric', timeZone: 'UTC'});

/** @param {number} month */
export const monthName = month => monthFormat.format(firstDayOf(month));

export class Sums {
  /** @type {Hours} */
  total = {};
  /** @type {Map<number, Hours>} */
  byMonth = new Map();

  /**
   * @param {number} month
   * @param {Hours} hours
   */
  add(month, hours) {
    const ofMonth = this.byMonth.get(month) ?? {};
    this.byMonth.set(month, ofMonth);
    for (const [key, value] of Object.entries(hours)) {
      for (const sums of [this.total, ofMonth]) sums[key] = (sums[key] ?? 0) + value;
    }
  }
}

/**
 * @param {ReportRow[]} rows Each starts with a month.
 * @param {'gpu_hours'|'node_hours'} unit
 */
export function sumUp(rows, unit) {
  const all = new Sums();
  /** @type {Map<string, Sums>} */
  const byTeam = new Map();
  for (const row of rows) {
    const given = row[unit];
    if (!Object.values(given).some(Boolean)) continue;
    const hours = {
      ...given,
      used_by_the_rest: Math.max(0, given.used_by_others - given.used_by_short_jobs),
      idle_otherwise: Math.max(0, given.idle - given.idle_while_queued),
    };
    // At noon, since the server's clocks may have had another offset then.
    const month = monthOf(timeOf(row.start) + 12 * hour);
    const ofTeam = byTeam.get(row.team) ?? new Sums();
    byTeam.set(row.team, ofTeam);
    ofTeam.add(month, hours);
    all.add(month, hours);
  }
  return {all, teams: [...byTeam].sort(([a], [b]) => naturally(a, b))};
}

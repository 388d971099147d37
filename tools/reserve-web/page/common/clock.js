// Times. The page shows and reads them all in the browser's zone, and counts them in seconds.
/** @import {Span} from '../data/types.js' */

export const hour = 3600;
export const day = 24 * hour;

/** How far the server's clock is ahead of the browser's. */
let skew = 0;

export const now = () => Date.now() / 1000 + skew;

/** @param {string} date An answer's Date header. It is a little behind, and never ahead. */
export function followServerClock(date) {
  const ahead = (Date.parse(date) - Date.now()) / 1000;
  if (ahead > skew || ahead < skew - 5) skew = ahead;
}

/** @param {number} time */
export const dateOf = time => new Date(time * 1000);

/** @param {string|Date} date */
export const timeOf = date => +new Date(date) / 1000;

/**
 * @param {Intl.DateTimeFormatOptions} options
 * @return {(time: number) => string}
 */
export function formatter(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return time => format.format(dateOf(time));
}

export const moment = formatter({dateStyle: 'medium', timeStyle: 'short'});
export const timeOfDay = formatter({timeStyle: 'short'});
export const calendarDay = formatter({dateStyle: 'medium'});

/**
 * "from A until B", without a start that has passed.
 * @param {Span} span
 */
export function during({start, end}) {
  const until = end === Infinity ? 'with no end' : `until ${moment(end)}`;
  return start > now() ? `from ${moment(start)} ${until}` : until;
}

/**
 * The same time on the clock, or that hour of the day, some days later.
 * @param {number} time
 * @param {number} days
 * @param {number} [atHour]
 */
export function daysLater(time, days, atHour) {
  const date = dateOf(time);
  date.setDate(date.getDate() + days);
  if (atHour !== undefined) date.setHours(atHour, 0, 0, 0);
  return timeOf(date);
}

/** @param {number} time */
export const offsetAt = time => Math.round(-60 * dateOf(time).getTimezoneOffset());

/** @param {number} time */
export const forServer = time => `${dateOf(time).toISOString().slice(0, 19)}Z`;

/** @param {number} time */
export const forField = time =>
    Number.isFinite(time) ? forServer(time + offsetAt(time)).slice(0, 16) : '';

/** The IANA name, such as America/New_York. The server words its answers in this zone. */
export const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;

export const zoneName = zone.replace(/_/g, ' ');

// The editor's times and terms.
/** @import {Reservation, Span} from '../data/types.js' */
import {dateOf, daysLater, forField, forServer, now, timeOf} from '../common/clock.js';
import {button, byId, input, select} from '../common/dom.js';
import {timeLimit} from '../common/format.js';
import {hasStartToCome, namesDays, repeats} from '../data/timetable.js';

import {Fields} from './fields.js';

const start = input('start');
const end = input('end');
const until = input('until');
const repeat = select('repeat');
/** From Monday on. */
const dayBoxes = [...byId('days').querySelectorAll('input')];

/** @param {number} time */
const boxOfDay = time => dayBoxes[(dateOf(time).getDay() + 6) % 7];

export const fields = new Fields({
  start,
  end,
  until,
  repeat,
  reason: input('reason'),
  lend: input('lend'),
  keep_idle: input('keep-idle'),
  extra: input('extra'),
  max_time: input('max-time'),
  drain: input('drain'),
  replace_down: input('replace-down'),
  requeue: input('requeue'),
});

/** @type {Map<HTMLInputElement, number>} The fields have no seconds, but a free slot may. */
const exactly = new Map();

/** @param {Span} span */
export function setSpan(span) {
  for (const [field, time] of /** @type {const} */ (
           [[start, span.start > now() ? span.start : Infinity], [end, span.end]])) {
    field.value = forField(time);
    exactly.set(field, time);
  }
}

/**
 * @param {HTMLInputElement} field
 * @param {number} ifEmpty
 */
function timeIn(field, ifEmpty) {
  const exact = exactly.get(field) ?? Infinity;
  return !field.value ? ifEmpty : field.value === forField(exact) ? exact : timeOf(field.value);
}

export const span = () => ({start: timeIn(start, now()), end: timeIn(end, Infinity)});

export const isSeries = () => repeat.value !== 'never';

export const startsLater = () => isSeries() || timeIn(start, 0) > now();

/**
 * @param {?Reservation} reservation Null for a new one.
 * @param {boolean} keepsChanges
 */
export function showTerms(reservation, keepsChanges = false) {
  const days = reservation?.repeat.split(',') ?? [];
  dayBoxes.forEach(box => box.checked = days.includes(box.value));
  if (!reservation) {
    exactly.clear();
    return fields.show({
      start: '',
      end: '',
      until: '',
      repeat: 'never',
      reason: '',
      lend: true,
      keep_idle: '0',
      extra: false,
      max_time: '',
      drain: true,
      replace_down: false,
      requeue: false
    });
  }
  const {times, repeat, reason, lend, extra, max_time, drain, replace_down} = reservation;
  const shown = repeats(reservation) ? times[0] : reservation.span;
  exactly.set(start, shown.start).set(end, shown.end);
  fields.show(
      {
        start: forField(shown.start),
        end: forField(shown.end),
        until: forField(times[times.length - 1].start).slice(0, 10),
        requeue: reservation.requeue && hasStartToCome(reservation),
        keep_idle: String(reservation.keep_idle),
        max_time: max_time === null ? '' : timeLimit(max_time),
        repeat: namesDays(repeat) ? 'days' : repeat,
        ...{reason, lend, extra, drain, replace_down},
      },
      keepsChanges);
}

/** What is wrong with the times or the terms, if anything. */
export function flaw() {
  if (!input('keep-idle').validity.valid) return 'Give a whole number of nodes to keep idle.';
  for (const [field, name] of /** @type {const} */ ([[start, 'start'], [end, 'end']])) {
    // A date without its time reads as empty, which would mean now or never.
    if (!field.validity.valid) return `Complete the ${name}.`;
    if (field.value && forField(timeOf(field.value)) !== field.value)
      return `The clocks skip the time of the ${name}. Choose another.`;
  }
  if (repeat.value === 'days' && !dayBoxes.some(box => box.checked)) return 'Choose the days.';
  return isSeries() && !(start.value && end.value && until.value && until.validity.valid) ?
      'Give the start and end of the first occurrence, and the day of the last.' :
      '';
}

/** @return {Record<string, unknown>} The fields of a request for these times. */
export function timesForServer() {
  const {start: from, end: to} = span();
  const days = dayBoxes.filter(box => box.checked).map(box => box.value).join(',');
  return {
    start: start.value ? forServer(from) : undefined,
    end: end.value ? forServer(to) : undefined,
    ...(isSeries() && {repeat: repeat.value === 'days' ? days : repeat.value, until: until.value}),
  };
}

/** The same for those that have been changed. */
export function changedTimes() {
  const all = timesForServer();
  // One of the two alone could also mean that the series is to begin later, or end earlier.
  if (isSeries() && (fields.isChanged('start') || fields.isChanged('end')))
    return {start: all.start, end: all.end, ...fields.changed(['until'])};
  return {
    ...(fields.isChanged('start') && {start: all.start ?? 'now'}),
    ...(fields.isChanged('end') && {end: all.end ?? null}),
    ...fields.changed(['until']),
  };
}

/** The fields of a request for the terms that have been changed. */
export const changedTerms = () => ({
  ...fields.changed(['reason', 'lend', 'extra', 'drain', 'replace_down']),
  ...(fields.isChanged('keep_idle') && {keep_idle: Number(fields.get('keep_idle'))}),
  ...(fields.isChanged('max_time') && {max_time: String(fields.get('max_time')).trim() || null}),
});

export function drawSeries() {
  byId('until-field').hidden = !isSeries();
  byId('days').hidden = repeat.value !== 'days';
}

/** When the nodes are needed. Only for showing which are free: the server works it out itself. */
export function occurrences() {
  const first = span();
  if (!isSeries() || flaw()) return [{start: Math.max(first.start, now()), end: first.end}];
  const last = daysLater(timeOf(`${until.value}T00:00`), 1);
  /** @type {Span[]} */
  const all = [];
  for (let days = 0; all.length < 1000; days += repeat.value === 'weekly' ? 7 : 1) {
    const each = {start: daysLater(first.start, days), end: daysLater(first.end, days)};
    if (each.start >= last) break;
    const isOn = repeat.value === 'days' ?
        boxOfDay(each.start).checked :
        repeat.value !== 'weekdays' || dateOf(each.start).getDay() % 6;
    if (isOn) all.push(each);
  }
  return all;
}

repeat.addEventListener('input', () => {
  if (start.value && !dayBoxes.some(box => box.checked)) boxOfDay(span().start).checked = true;
});

for (const [id, days] of Object.entries({'add-day': 1, 'add-week': 7})) {
  button(id).onclick = () => {
    const time = daysLater(timeIn(end, Math.max(span().start, now())), days);
    exactly.set(end, time);
    end.value = forField(time);
    end.dispatchEvent(new Event('input', {bubbles: true}));
  };
}

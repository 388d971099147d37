// The calendar's time axis.
/** @import {Span} from '../data/types.js' */
import {calendarDay, dateOf, daysLater, formatter, hour, now, timeOfDay} from '../common/clock.js';

const weekday = formatter({weekday: 'short', day: 'numeric'});
const dayOfMonth = formatter({day: 'numeric'});
const dayAndMonth = formatter({day: 'numeric', month: 'short'});
const fullDay = formatter({dateStyle: 'full'});

/**
 * How many days each view has, how many hours a cell and a heading, and the pixels that one needs.
 * @type {Record<string, {days: number, cell: number, heading: number, room: number, text: (time:
 *     number) => string}>}
 */
const views = {
  day: {days: 1, cell: 1, heading: 1, room: 60, text: timeOfDay},
  week: {days: 7, cell: 6, heading: 24, room: 52, text: weekday},
  month: {days: 31, cell: 24, heading: 24, room: 24, text: dayOfMonth},
  quarter: {days: 91, cell: 24, heading: 168, room: 52, text: dayAndMonth},
  half: {days: 182, cell: 168, heading: 168, room: 52, text: dayAndMonth},
};

export class Scale {
  /**
   * @param {string} name One of the views.
   * @param {number} from A time on its first day. The calendar keeps no past, so today at the
   *     earliest.
   */
  constructor(name, from) {
    this.view = views[name];
    const first = Math.max(from, now());
    const sinceMonday = this.view.heading === 168 ? (dateOf(first).getDay() + 6) % 7 : 0;
    this.start = daysLater(first, -sinceMonday, 0);
    this.end = daysLater(this.start, this.view.days, 0);
    /** Where the cells start, and where the last ends. */
    this.edges = [...this.every(this.view.cell), this.end];
  }

  /** @param {number} hours By the clock, but for single hours: a day may have 23 or 25 of those. */
  every(hours) {
    const times = [];
    for (let passed = 0, time = this.start; time < this.end;) {
      times.push(time);
      passed += hours;
      time =
          hours === 1 ? time + hour : daysLater(this.start, Math.floor(passed / 24), passed % 24);
    }
    return times;
  }

  get cells() { return this.edges.length - 1; }

  get title() {
    return this.view.days === 1 ? fullDay(this.start) :
                                  `${calendarDay(this.start)} – ${calendarDay(this.end - 1)}`;
  }

  /** @param {number} time */
  cellAt(time) {
    return Math.max(0, this.edges.filter(edge => edge <= Math.min(time, this.end - 1)).length - 1);
  }

  /** @param {number} fraction Of the width. */
  timeAt(fraction) {
    return this.start + Math.max(0, Math.min(1, fraction)) * (this.end - this.start);
  }

  /**
   * As CSS.
   * @param {Span} span
   */
  place({start, end}) {
    const percent = (/** @type {number} */ seconds) =>
        `${100 * seconds / (this.end - this.start)}%`;
    const [from, to] = [Math.max(start, this.start), Math.min(end, this.end)];
    return `left: ${percent(from - this.start)}; width: ${percent(to - from)};`;
  }

  /** @param {number} width In pixels. Headings are left out until the rest have room. */
  headings(width) {
    const times = this.every(this.view.heading);
    const step = Math.ceil(this.view.room * times.length / Math.max(1, width));
    const text = this.view === views.month && step > 1 ? dayAndMonth : this.view.text;
    const stride = text === this.view.text ? step : 7;
    const all = times.map((start, index) => {
      const end = times[index + stride] ?? this.end;
      const hasRoom = index + 0.7 * stride <= times.length;
      return {start, end, text: hasRoom ? text(start) : ''};
    });
    return all.filter((_, index) => index % stride === 0);
  }

  /** @return {Span[]} */
  weekends() {
    if (this.view.days === 1 || this.view.cell > 24) return [];
    return this.every(24)
        .filter(time => dateOf(time).getDay() % 6 === 0)
        .map(start => ({start, end: daysLater(start, 1)}));
  }
}

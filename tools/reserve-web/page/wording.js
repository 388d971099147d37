// The server writes for a terminal. These make its texts fit the page.
import {moment, timeOf} from './clock.js';
import {sentence} from './format.js';

const quotedOrTime = /"(?:[^"\\]|\\.)*"|\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?/g;

/**
 * Leaves what is in quotes, which is a user's own text.
 * @param {string} text Written in the browser's zone.
 */
export const withLocalTimes = text =>
    text.replace(quotedOrTime, found => found[0] === '"' ? found : moment(timeOf(found)));

/** A command always ends its sentence, after a colon. */
const command = /: (reservectl |scontrol |systemctl |sacctmgr |getent |--).*/;
const onlyLeadsUpToIt = /^(To|See|List|Check)\b/;

/** @param {string} text A hint or a warning. The page has its own ways to do what they advise. */
export function advice(text) {
  const sentences =
      text.split(/(?<=[.?]) (?=[A-Z])/)
          .filter(each => each && !(command.test(each) && onlyLeadsUpToIt.test(each)));
  return withLocalTimes(sentences.map(each => sentence(each.replace(command, ''))).join(' '));
}

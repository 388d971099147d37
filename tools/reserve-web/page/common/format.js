/** @import {ClusterNode} from '../data/types.js' */
import {moment, timeOf} from './clock.js';

const numbers = new Intl.NumberFormat();

/** Puts gpu2 before gpu10. */
export const naturally = new Intl.Collator('en', {numeric: true}).compare;

/** @param {?number} value */
export const number = value => value === null ? '–' : numbers.format(value);

/**
 * @param {number} count
 * @param {string} noun
 */
export const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/**
 * As Slurm writes a time limit.
 * @param {number} seconds
 */
export function timeLimit(seconds) {
  const days = Math.floor(seconds / 86400);
  return `${days ? `${days}-` : ''}${new Date(seconds * 1000).toISOString().slice(11, 19)}`;
}

/** @param {string} text */
export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {string[]} items
 * @param {number} total
 */
export function firstFew(items, total = items.length, most = 8) {
  const shown = items.slice(0, most);
  return shown.join(', ') +
      (total > shown.length ? ` and ${number(total - shown.length)} more` : '');
}

/** @param {string} text */
export const shortened = text => text.length > 120 ? `${text.slice(0, 100)}…` : text;

/** @param {string} text A message from the server. It may start with a name, so its case stays. */
export const sentence = text => /[.?]$/.test(text) ? text : `${text}.`;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 */
export const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);

/** @param {ClusterNode} node */
export const isUnreachable = node => node.state === 'not_responding' ||
    (node.state === 'down' && /not responding/i.test(node.reason));

const workingStates = ['idle', 'mixed', 'allocated', 'completing'];
const restingStates = ['powered_down', 'powering_up', 'powering_down', 'hidden', 'unknown'];

/** @param {ClusterNode} node */
export const isOutOfService = node =>
    !workingStates.includes(node.state) && !restingStates.includes(node.state);

/** @param {ClusterNode} node */
export const stateName = node =>
    capitalised(isUnreachable(node) ? 'unreachable' : node.state.replace('_', ' '));

/** @param {ClusterNode} node */
export const hardware = node => node.gpus ? `${node.gpus} × ${node.gpuType}` :
    node.cpus ? countOf(node.cpus, 'CPU') :
                '';

/** @param {ClusterNode} node A node is filled by its GPUs if it has any. */
export const loadOf = node => node.gpus ? {used: node.gpusUsed, all: node.gpus, unit: 'GPU'} :
                                          {used: node.cpusUsed, all: node.cpus, unit: 'CPU'};

/**
 * "2 short jobs: 3 GPUs", for each kind of job on a team's node that is not the team's.
 * @param {ClusterNode} node
 */
export const borrowersOf = node =>
    (node.borrowed ?? [])
        .flatMap(([jobs, load], kind) => {
          const noun = ['other job', 'scavenger', 'short job'][kind];
          return jobs ? [`${countOf(jobs, noun)}: ${countOf(load, loadOf(node).unit)}`] : [];
        })
        .reverse();

/**
 * Whose jobs fill a node, if some are not its holder's.
 * @param {ClusterNode} node
 */
export function usersOf(node) {
  if (!node.borrowed?.length) return [];
  const {used, unit} = loadOf(node);
  const own = (used ?? 0) - sum(node.borrowed, ([, load]) => load);
  return [...(own > 0 ? [`${node.holder}: ${countOf(own, unit)}`] : []), ...borrowersOf(node)];
}

/** @param {ClusterNode} node */
export const rackName = node => node.rack || 'No rack';

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

/**
 * In the order of the groups' names.
 * @param {ClusterNode[]} nodes
 */
export const grouped =
    (nodes, nameOf = rackName) => [...groupBy(nodes, nameOf)].sort(([a], [b]) => naturally(a, b));

// The server writes for a terminal. These make its texts fit the page.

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

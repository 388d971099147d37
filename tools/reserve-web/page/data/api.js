/** @import {Overview, Write, WriteResult} from './types.js' */
import {followServerClock, zone} from '../common/clock.js';
import {advice, sentence, withLocalTimes} from '../common/format.js';

import {readOverview} from './timetable.js';

export class ApiError extends Error {
  /**
   * @param {number} status 0 unless reserve-web itself has answered, and in full.
   * @param {string} message
   * @param {?string} hint
   */
  constructor(status, message, hint = null) {
    super(`${sentence(withLocalTimes(message))} ${advice(hint ?? '')}`.trim());
    this.status = status;
  }
}

/** @param {unknown} error */
export const messageOf = error => error instanceof Error ? error.message : String(error);

/** @param {unknown} error */
export const statusOf = error => error instanceof ApiError ? error.status : 0;

// Not a cookie, which a browser would also send to other ports of the same host.
const tokenKey = 'reserve-web token';

/** @param {?string} token */
export function useToken(token) {
  if (token === null) {
    sessionStorage.removeItem(tokenKey);
  } else {
    sessionStorage.setItem(tokenKey, token);
  }
}

/** When the last write was answered, by the server's clock. */
export let answeredAt = 0;

/**
 * @param {string} method
 * @param {string} path Relative, so that a proxy may serve the page under any prefix.
 * @param {object} [body]
 * @param {Record<string, string>} headers
 * @param {boolean} isPatient Waits as long as it takes.
 */
async function send(
    method, path, body, headers = {
      'Time-Zone': zone
    },
    isPatient = false) {
  const token = sessionStorage.getItem(tokenKey);
  if (token) headers.Authorization ??= `Bearer ${token}`;
  if (body) headers['Content-Type'] = 'application/json';
  const signal = isPatient ? null : AbortSignal.timeout(body ? 60000 : 15000);
  /** @type {RequestInit} */
  const request = {method, headers, signal, body: JSON.stringify(body), redirect: 'manual'};
  const response = await fetch(`api/v1/${path}`, request).catch(() => null);
  if (!response) throw new ApiError(0, 'reserve-web does not answer');
  // reserve-web never redirects, so a redirect is a proxy sending the user to its login page.
  if (response.type === 'opaqueredirect') throw new ApiError(401, 'sign in first');
  followServerClock(response.headers.get('Date') ?? '');
  const isCsv = response.headers.get('Content-Type')?.startsWith('text/csv');
  const answer = response.status === 304 ?
      null :
      await response[isCsv ? 'text' : 'json']().catch(() => undefined);
  if (answer?.error) throw new ApiError(response.status, answer.error, answer.hint);
  if (answer === null || (response.ok && answer)) return {answer, headers: response.headers};
  // A proxy's 4xx means that nothing was done. After its 5xx, reserve-web may have got the request.
  const isRefusal = response.status >= 400 && response.status < 500;
  throw new ApiError(
      isRefusal ? response.status : 0,
      response.ok ? 'the answer broke off' : `the server answered ${response.status}`);
}

/** @param {string} path */
export const get = async path => (await send('GET', path)).answer;

/**
 * Without taking the token into use, so that a wrong one does not displace the one that works.
 * @param {string} token
 */
export const sessionWith = async token =>
    (await send('GET', 'session', undefined, {Authorization: `Bearer ${token}`})).answer;

/** Of the session to which the last overview was sent. */
export let sessionTag = '';

/** @type {WeakMap<Overview, string>} */
const tags = new WeakMap();

/**
 * @param {?Overview} last
 * @return {Promise<Overview>} The same object if nothing has changed.
 */
export async function getOverview(last) {
  const tag = last && tags.get(last);
  const {answer, headers} =
      await send('GET', 'overview', undefined, tag ? {'If-None-Match': tag} : {});
  sessionTag = headers.get('Session-Tag') ?? '';
  if (last && !answer) return last;
  const overview = readOverview(answer);
  tags.set(overview, headers.get('ETag') ?? '');
  return overview;
}

/**
 * @param {string} hostList
 * @return {Promise<string[]>}
 */
export const expand = async hostList =>
    (await send('POST', 'hostlist', {nodes: hostList}, {})).answer.names;

/**
 * @param {string} team
 * @param {string} part
 */
export const teamPath = (team, part) => `teams/${encodeURIComponent(team)}/${part}`;

/**
 * @param {Write} write
 * @return {Promise<WriteResult>}
 */
export async function save({method, path, body}) {
  const {answer, headers} = await send(method, path, body, undefined, true);
  answeredAt = Date.parse(headers.get('Date') ?? '') / 1000;
  return answer;
}

/**
 * @param {Write} write
 * @return {Promise<WriteResult>}
 */
export const preview = async ({method, path, body}) =>
    (await send(method, path, {...body, dry_run: true})).answer;

/** @import {NodeRow, Overview, Write, WriteResult} from './types.js' */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   * @param {?string} hint
   */
  constructor(status, message, hint = null) {
    super(hint ? `${message}. ${hint}` : message);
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
  overviewTag = '';
}

/**
 * @param {string} method
 * @param {string} path Relative, so that a proxy may serve the page under any prefix.
 * @param {object} [body]
 * @param {Record<string, string>} headers
 */
async function send(method, path, body, headers = {}) {
  const token = sessionStorage.getItem(tokenKey);
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers['Content-Type'] = 'application/json';
  const signal = method === 'GET' ? AbortSignal.timeout(15000) : null;
  const response =
      await fetch(`api/v1/${path}`, {method, headers, signal, body: JSON.stringify(body)})
          .catch(() => null);
  if (!response) throw new ApiError(0, 'reserve-web does not answer');
  if (response.ok || response.status === 304) return response;
  const {error, hint} = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error ?? `the server answered ${response.status}`, hint);
}

/** @param {string} path */
export const get = async path => (await send('GET', path)).json();

let overviewTag = '';

/** @return {Promise<?Overview>} Null if it is the same as last time. */
export async function newOverview() {
  const response =
      await send('GET', 'overview', undefined, overviewTag ? {'If-None-Match': overviewTag} : {});
  if (response.status === 304) return null;
  const overview = await response.json();
  overviewTag = response.headers.get('ETag') ?? '';
  return {...overview, nodes: overview.nodes.map(toNode)};
}

/** @param {NodeRow} row */
function toNode(row) {
  const [name, rack, gpuType, gpus, gpusUsed, gpusFree, cpus, cpusUsed, ...rest] = row;
  const [state, reason, holder, barred, slurmReservation] = rest;
  const load = {gpus, gpusUsed, gpusFree, cpus, cpusUsed};
  return {name, rack, gpuType, ...load, state, reason, holder, barred, slurmReservation};
}

/**
 * @param {string} hostList
 * @return {Promise<string[]>}
 */
export async function expand(hostList) {
  return (await (await send('POST', 'hostlist', {nodes: hostList})).json()).names;
}

/** @param {string} team */
export const nodesPath = team => `teams/${encodeURIComponent(team)}/nodes`;

/**
 * @param {Write} write
 * @return {Promise<WriteResult>}
 */
export const save = async ({method, path, body}) => (await send(method, path, body)).json();

/** @param {Write} write */
export const preview = write => save({...write, body: {...write.body, dry_run: true}});

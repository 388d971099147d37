// What the page knows, and the polling that keeps it fresh.
/** @import {Overview, Session} from './types.js' */
import {get, messageOf, newOverview, statusOf, useToken} from './api.js';

const pollMilliseconds = 2000;

export const state = {
  /** @type {?Session} */
  session: null,
  /** @type {?Overview} */
  overview: null,
  /** Why the last refresh failed. */
  trouble: '',
};

export const isAdministrator = () => state.session?.role === 'administrator';

/**
 * Only for what to offer: the server decides.
 * @param {string} team
 */
export const mayEdit = team => isAdministrator() || Boolean(state.overview?.leads.includes(team));

export const mayEditAny = () => isAdministrator() || Boolean(state.overview?.leads.length);

/** @param {string} name */
export const findTeam = name => state.overview?.teams.find(team => team.name === name);

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = listener => listeners.push(listener);

export const redraw = () => listeners.forEach(listener => listener());

async function load() {
  const before = {...state};
  try {
    state.session ??= await get('session');
    const mayRead = state.session?.role !== 'none';
    state.overview = mayRead ? await newOverview() ?? state.overview : null;
    state.trouble = '';
  } catch (error) {
    if (statusOf(error) === 401) {
      useToken(null);
      state.session = await get('session').catch(() => null);
      state.overview = null;
    } else {
      state.trouble = messageOf(error);
    }
  }
  if (Object.entries(before).some(([key, value]) => Reflect.get(state, key) !== value)) redraw();
}

let lastLoad = Promise.resolve();

/** One at a time, so that an older answer never replaces a newer one. */
export const refresh = () => lastLoad = lastLoad.then(load, load);

export async function keepRefreshing() {
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
  for (;;) {
    if (!document.hidden || !state.session) await refresh().catch(reportError);
    await new Promise(resume => setTimeout(resume, pollMilliseconds));
  }
}

// What the page knows, and the polling that keeps it fresh.
/** @import {Overview, Reservation, Session} from './types.js' */
import {get, getOverview, messageOf, sessionTag, statusOf, useToken} from './api.js';

const pollMilliseconds = 2000;

export const state = {
  /** @type {?Session} */
  session: null,
  /** @type {?Overview} */
  overview: null,
  /** Why the last refresh failed. */
  trouble: '',
  /** A proxy wants a new login, which only loading the page again can bring. */
  needsLogin: false,
};

export const isAdministrator = () => state.session?.role === 'administrator';

/**
 * This only chooses which controls to show. The server decides what is permitted.
 * @param {string} team
 */
export const mayEdit = team => isAdministrator() || Boolean(state.overview?.leads.includes(team));

/**
 * A lender's lead may lengthen a loan.
 * @param {Reservation} reservation
 */
export const mayChange = ({kind, team, lender}) =>
    kind !== 'stand_in' && (mayEdit(team) || (kind === 'loan' && mayEdit(lender)));

export const mayEditAny = () => isAdministrator() || Boolean(state.overview?.leads.length);

/** @param {string} name In another letter case only if no team has it in this one. */
export function findTeam(name) {
  const teams = state.overview?.teams ?? [];
  return teams.find(team => team.name === name) ??
      teams.find(team => team.name.toLowerCase() === name.toLowerCase());
}

/** @param {string} name */
export const revisionOf = name =>
    findTeam(name)?.revision ?? state.overview?.new_team_revision ?? '';

/**
 * A revision is CHANGE.DIGEST, and only the digest tells whether anything differs.
 * @param {string} one
 * @param {string} other
 */
export const isSameRevision = (one, other) => one.split('.')[1] === other.split('.')[1];

/** @param {number} id */
export const findReservation = id => state.overview?.reservations.find(each => each.id === id);

/** @param {string} team */
export const reservationsOf = team =>
    state.overview?.reservations.filter(each => each.team === team) ?? [];

export const allNodes = () => state.overview?.nodes ?? [];

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = listener => listeners.push(listener);

export const redraw = () => listeners.forEach(listener => listener());

/** @type {(() => void)[]} */
const forgetters = [];

/** @param {() => void} forget Drops what was loaded for the last user. */
export const onSignOut = forget => forgetters.push(forget);

/** Answers to the last user's questions may still be on their way. */
export let signOuts = 0;

function forgetSession() {
  ++signOuts;
  Object.assign(state, {session: null, overview: null, trouble: '', needsLogin: false});
  forgetters.forEach(forget => forget());
  redraw();
}

/** Needs no server. */
export function signOut() {
  useToken(null);
  forgetSession();
}

/** @return {Promise<void>} */
async function load() {
  const signOutsAtStart = signOuts;
  let {session, overview} = state;
  let trouble = '';
  try {
    session ??= await get('session');
    overview = session?.role === 'none' ? null : await getOverview(overview);
    // The token is gone, someone else has logged in to the proxy, or the user's role has changed.
    const isAnother = overview && sessionTag && sessionTag !== session?.tag;
    if (isAnother && state.session && signOutsAtStart === signOuts) {
      forgetSession();
      return await load();
    }
  } catch (error) {
    if (statusOf(error) === 401 && signOutsAtStart === signOuts) {
      signOut();
      // With no token, reserve-web itself always answers this.
      state.session = await get('session').catch(again => {
        state.needsLogin = statusOf(again) === 401;
        return null;
      });
      return redraw();
    }
    trouble = messageOf(error);
  }
  const isSame =
      session === state.session && overview === state.overview && trouble === state.trouble;
  if (signOutsAtStart !== signOuts || isSame) return;
  Object.assign(state, {session, overview, trouble, needsLogin: false});
  redraw();
}

let lastLoad = Promise.resolve();

/** One at a time, so that an older answer never replaces a newer one. */
export const refresh = () => lastLoad = lastLoad.then(load, load);

export async function keepRefreshing() {
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
  for (;;) {
    // A proxy may begin a login for each request, and allow only a few at once.
    const isDue = (!document.hidden || !state.session) && !state.needsLogin;
    if (isDue) await refresh().catch(reportError);
    await new Promise(resume => setTimeout(resume, pollMilliseconds));
  }
}

// Signing in and out.
import {button, byId, el, input, update} from '../common/dom.js';
import {firstFew} from '../common/format.js';
import {messageOf, sessionWith, statusOf, useToken} from '../data/api.js';
import {isAdministrator, redraw, refresh, signOut, state} from '../data/state.js';

const form = byId('sign-in');
const field = input('token');
let asked = false;

export const isSigningIn = () => asked || state.session?.role === 'none';

/**
 * @param {string} token
 * @return {Promise<boolean>} Whether it was taken.
 */
async function signIn(token) {
  const error = byId('sign-in-error');
  const wrong = 'That token is not valid.';
  asked = true;
  try {
    if (!/^[!-~]+$/.test(token)) throw new Error(wrong);
    const session = await sessionWith(token);
    signOut();  // whoever was here before
    useToken(token);
    state.session = session;
    asked = false;
    field.value = error.textContent = '';
  } catch (failure) {
    update(error, statusOf(failure) === 401 ? wrong : messageOf(failure));
  }
  await refresh();
  redraw();
  return !asked;
}

/** A link may bring the token in its fragment, which no server or log ever sees. */
export async function takeTokenFromAddress() {
  const prefix = '#token=';
  if (!location.hash.startsWith(prefix)) return;
  const token = location.hash.slice(prefix.length);
  history.replaceState(null, '', location.pathname);
  // A token may have a % of its own. Its + is never a space.
  const decoded =
      new URLSearchParams(`token=${token.replace(/[+&]/g, encodeURIComponent)}`).get('token');
  if (!await signIn(decoded ?? token) && decoded !== token) await signIn(token);
}

async function leave() {
  signOut();
  await refresh();
  // With no server there is no session to say that a token is needed.
  if (!state.session) ask(true);
}

/** @param {boolean} wanted */
function ask(wanted) {
  asked = wanted;
  redraw();
}

function roleName() {
  const leads = state.overview?.leads ?? [];
  if (isAdministrator()) return 'Administrator';
  if (leads.length) return `Lead of ${firstFew(leads, leads.length, 2)}`;
  // Until Slurm answers, a coordinator of an account is not known to be one.
  return state.session?.by_proxy && !state.overview?.own_teams ? 'Role unknown' : 'Read only';
}

export function drawAccount() {
  const {session} = state;
  const appears = form.hidden && isSigningIn();
  form.hidden = !isSigningIn();
  if (appears) field.focus();
  button('sign-in-cancel').hidden = !state.overview;
  if (!session || isSigningIn()) return update(byId('account'));
  const action = session.user ? el('button.link', {onclick: leave}, 'Sign out') :
                                el('button.link', {onclick: () => ask(true)}, 'Sign in');
  update(
      byId('account'), session.by_proxy && session.user, el('span.badge', {}, roleName()),
      !session.by_proxy && session.takes_tokens && action);
}

form.addEventListener('submit', event => {
  event.preventDefault();
  signIn(field.value.trim());
});
button('sign-in-cancel').onclick = () => ask(false);

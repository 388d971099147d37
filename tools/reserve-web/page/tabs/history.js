/** @import {Change} from '../data/types.js' */
import {moment, timeOf} from '../common/clock.js';
import {byId, el, update} from '../common/dom.js';
import {number, shortened} from '../common/format.js';
import {badges, empty, notice, Pager, smallButton, table} from '../common/widgets.js';
import {get, messageOf} from '../data/api.js';
import {isAdministrator, mayEdit, mayEditAny, onSignOut, signOuts, state} from '../data/state.js';
import {confirmWrite} from '../saving/confirm.js';
import {changeList} from '../saving/outcome.js';

const longest = 200;
const pager = new Pager(25, draw);

/** @type {Change[]} Latest first. */
let history = [];
let loadedFor = '';
let askedFor = '';

/** @param {number} change */
function undoButton(change) {
  const words = {title: `Undo change ${change}?`, action: 'Undo', done: `Change ${change} undone`};
  const write = {method: 'POST', path: `history/${change}/undo`, body: {}};
  return smallButton('Undo', () => confirmWrite(words, () => write), `Undo change ${change}`);
}

/** For each change that is undone, the one that did that. */
function undoers() {
  /** @type {Map<number, number>} */
  const found = new Map();
  for (const {change, undoes} of history) {
    if (undoes && !found.has(change)) found.set(undoes, change);
  }
  return found;
}

/**
 * @param {Change} entry
 * @param {number} [undoneBy]
 */
function row({change, time, user, via, command, reason, teams, changes, undoes}, undoneBy) {
  const isTyped = reason && reason !== `undo of change ${undoes}`;
  const given = isTyped ? `Reason: ${reason}` : undoes ? '' : shortened(command);
  const marks = badges([
    undoes !== null && `Undo of change ${undoes}`,
    undoneBy !== undefined && `Undone by change ${undoneBy}`
  ]);
  // One that changed no reservation, such as a requeue, has only its command to show.
  const what = changes.length ? changeList(changes) : reason && el('code', {}, shortened(command));
  const cause = command === '?' ? 'It concerns other teams too.' : given;
  const cells = [
    el('b', {}, `#${change}`),
    moment(timeOf(time)),
    [user, via && el('small', {}, via.startsWith('lead of ') ? via : `via ${via}`)],
    [...marks, what, el('small', {}, cause)],
  ];
  const undo =
      changes.length > 0 && (isAdministrator() || teams.some(mayEdit)) && undoButton(change);
  return {settings: {'data-key': change}, cells: mayEditAny() ? [...cells, undo] : cells};
}

function draw() {
  const headings = ['Change', 'When', 'Who', 'What'];
  const undoneBy = undoers();
  const rows = pager.slice(history).map(entry => row(entry, undoneBy.get(entry.change)));
  const more = `These are the latest ${number(longest)}.`;
  update(
      byId('history'),
      rows.length ? table(mayEditAny() ? [...headings, ''] : headings, rows) :
                    empty('No changes yet', ''),
      pager.controls(history.length), history.length === longest && el('p.pager', {}, more));
}

/** Loads it anew after a change, and when the viewer's teams are no longer the same. */
export async function drawHistory() {
  const wanted = JSON.stringify([state.overview?.last_change, state.overview?.own_teams]);
  if (wanted === loadedFor) return draw();
  if (wanted === askedFor) return;
  askedFor = wanted;
  const signOutsAtStart = signOuts;
  const answer = await get(`history?last=${longest}`).catch(messageOf);
  if (signOutsAtStart !== signOuts || askedFor !== wanted) return;
  askedFor = '';
  if (typeof answer === 'string') {
    loadedFor = '';
    return update(byId('history'), notice('bad', 'The history cannot be loaded.', answer));
  }
  [history, loadedFor] = [answer.history.reverse(), wanted];
  draw();
}

onSignOut(() => [history, loadedFor, askedFor] = [[], '', '']);

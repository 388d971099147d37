/** @import {Change, Overview} from '../data/types.js' */
import {moment, timeOf} from '../common/clock.js';
import {byId, el, update} from '../common/dom.js';
import {number, shortened} from '../common/format.js';
import {empty, notice, Pager, smallButton, table} from '../common/widgets.js';
import {get, messageOf} from '../data/api.js';
import {isAdministrator, mayEdit, mayEditAny, onSignOut, signOuts} from '../data/state.js';
import {confirmWrite} from '../saving/confirm.js';
import {changeList} from '../saving/outcome.js';

const longest = 200;
const pager = new Pager(25, draw);

/** @type {Change[]} Latest first. */
let history = [];
let loadedUpTo = -1;

/** @param {number} change */
function undoButton(change) {
  const words = {title: `Undo change ${change}?`, action: 'Undo', done: `Change ${change} undone`};
  const write = {method: 'POST', path: `history/${change}/undo`, body: {}};
  return smallButton('Undo', () => confirmWrite(words, () => write), `Undo change ${change}`);
}

/** @param {Change} entry */
function row({change, time, user, via, command, reason, teams, changes}) {
  const given = reason ? `Reason: ${reason}` : shortened(command);
  // One that changed no reservation, such as a requeue, has only its command to show.
  const what = changes.length ? changeList(changes) : reason && el('code', {}, shortened(command));
  const cause = command === '?' ? 'It concerns other teams too.' : given;
  const cells = [
    el('b', {}, `#${change}`),
    moment(timeOf(time)),
    [user, via && el('small', {}, via.startsWith('lead of ') ? via : `via ${via}`)],
    [what, el('small', {}, cause)],
  ];
  const undo =
      changes.length > 0 && (isAdministrator() || teams.some(mayEdit)) && undoButton(change);
  return {settings: {'data-key': change}, cells: mayEditAny() ? [...cells, undo] : cells};
}

function draw() {
  const headings = ['Change', 'When', 'Who', 'What'];
  const rows = pager.slice(history).map(row);
  const more = `These are the latest ${number(longest)}.`;
  update(
      byId('history'),
      rows.length ? table(mayEditAny() ? [...headings, ''] : headings, rows) :
                    empty('No changes yet', ''),
      pager.controls(history.length), history.length === longest && el('p.pager', {}, more));
}

/** @param {Overview} overview */
export async function drawHistory({last_change}) {
  if (loadedUpTo === last_change) return draw();
  const signOutsAtStart = signOuts;
  try {
    const answer = await get(`history?last=${longest}`);
    if (signOutsAtStart !== signOuts) return;
    history = answer.history.reverse();
    // A user's latest change may be older than the site's.
    loadedUpTo = Math.max(last_change, history[0]?.change ?? 0);
    draw();
  } catch (error) {
    update(byId('history'), notice('bad', 'The history cannot be loaded.', messageOf(error)));
  }
}

onSignOut(() => [history, loadedUpTo] = [[], -1]);

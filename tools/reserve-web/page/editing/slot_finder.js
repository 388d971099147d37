// The dialog that finds free nodes, and the first time at which there are enough. It books nothing.
/** @import {Span, WriteResult} from '../data/types.js' */
import {during, now, timeOf, zoneName} from '../common/clock.js';
import {button, byId, dialog, el, input, keepFocusInTab, select, update} from '../common/dom.js';
import {countOf, naturally, shortened, sum} from '../common/format.js';
import {notice, setOptions} from '../common/widgets.js';
import {expand, messageOf, preview} from '../data/api.js';
import {allNodes, onChange, state} from '../data/state.js';
import {warningsOf} from '../saving/outcome.js';

import {TeamChoice} from './fields.js';

/** @typedef {{team: string, nodes: string[], span: Span}} Slot */

const box = dialog('finder');
const teamChoice = new TeamChoice('finder-team');
const answer = byId('finder-answer');
const take = button('finder-take');

/**
 * @type {Record<string, unknown>|undefined} The editor's times and giver, if it has opened this.
 */
let fixedTerms;
/** @type {?() => void} */
let takeSlot = null;
/** @type {(slot: Slot) => void} */
let onFound = () => {};
let timer = 0;
/** Counts the edits, so that the answer to an earlier question is dropped. */
let edits = 0;
/** The site's last change when the question was put. */
let askedAfter = 0;

function request() {
  const text = (/** @type {string} */ id) => input(id).value.trim() || undefined;
  const length = input('finder-length').valueAsNumber * +select('finder-unit').value;
  return {
    team: teamChoice.team,
    [select('finder-what').value]: input('finder-amount').valueAsNumber,
    gpu_type: select('finder-gpu').value || undefined,
    rack: select('finder-rack').value || undefined,
    partition: text('finder-partition'),
    constraint: text('finder-constraint'),
    switches: input('finder-switches').valueAsNumber || undefined,
    ...(fixedTerms ?? {start: 'earliest', time: length ? String(Math.round(length)) : undefined}),
    more: true,
  };
}

/**
 * @param {WriteResult} result
 * @param {string[]} names
 */
function describeSlot(result, names) {
  const chosen = new Set(names);
  const gpus = sum(allNodes().filter(node => chosen.has(node.name)), node => node.gpus);
  const span = {start: timeOf(result.start ?? ''), end: result.end ? timeOf(result.end) : Infinity};
  const size = [countOf(names.length, 'node'), ...(gpus ? [countOf(gpus, 'GPU')] : [])].join(', ');
  const slot = {team: teamChoice.team, nodes: names, span};
  takeSlot = () => onFound(slot);
  return [
    el('div.notice.good', {}, el('strong', {}, shortened(result.nodes ?? '')), ` (${size})`,
       el('p', {}, `Can be had ${span.start > now() ? '' : 'from now '}${during(span)}`)),
    ...warningsOf(result, false),
  ];
}

/** Jobs start and nodes fail, so this goes on while the dialog is open. */
async function askForSlot() {
  const [editsAtStart, began] = [edits, performance.now()];
  const isCurrent = () => box.open && edits === editsAtStart;
  if (isCurrent() && !document.hidden) {
    try {
      const result = await preview({method: 'POST', path: 'reservations', body: request()});
      const names = await expand(result.nodes ?? '');
      if (isCurrent()) update(answer, describeSlot(result, names));
    } catch (error) {
      if (!isCurrent()) return;
      takeSlot = null;
      update(answer, notice('bad', '', messageOf(error)));
    }
  }
  if (!isCurrent()) return;
  take.disabled = !takeSlot;
  timer = setTimeout(askForSlot, Math.max(5000, 10 * (performance.now() - began)));
}

function edited() {
  clearTimeout(timer);
  ++edits;
  askedAfter = state.overview?.last_change ?? 0;
  takeSlot = null;
  take.disabled = true;
  const invalid = [...box.querySelectorAll('input')].find(field => !field.validity.valid);
  const missing = !teamChoice.team ?
      'Choose a team.' :
      invalid && `${invalid.labels?.[0].firstChild?.textContent}: ${invalid.validationMessage}`;
  update(answer, el('p.muted', {}, missing || 'Looking…'));
  if (!missing) timer = setTimeout(askForSlot, 250);
}

/**
 * @param {{team?: string, times?: Record<string, unknown>, giver?: string}} given With times, only
 *     nodes are looked for, and with a giver only among its own.
 * @param {(slot: Slot) => void} found
 */
export function findSlot({team = '', times, giver}, found) {
  [fixedTerms, onFound] = [times && {...times, from: giver}, found];
  /** @type {(values: string[]) => string[][]} */
  const choices = values => [
      ['', 'Any'],
      ...[...new Set(values)].filter(Boolean).sort(naturally).map(each => [each, each])];
  setOptions(
      select('finder-gpu'),
      choices(allNodes().flatMap(node => node.gpuType.split(', ')).filter(type => type !== 'gpu')));
  setOptions(select('finder-rack'), choices(allNodes().map(node => node.rack)));
  // Reset every field: some are folded away, and an old value there would filter unnoticed.
  for (const field of box.querySelectorAll('input')) field.value = field.defaultValue;
  for (const list of box.querySelectorAll('select')) list.selectedIndex = 0;
  teamChoice.fill(team);
  byId('finder-title').textContent = giver ? `Pick among the nodes of ${giver}` :
      times ? 'Pick nodes' :
              'Find a slot';
  byId('finder-zone').textContent = `Times are in ${zoneName}`;
  byId('finder-length-field').hidden = Boolean(times);
  take.textContent = times ? 'Select these' : 'Book this…';
  edited();
  box.showModal();
}

box.oninput = edited;
onChange(() => box.open && state.overview?.last_change !== askedAfter && edited());
box.onclose = keepFocusInTab;
button('finder-cancel').onclick = () => box.close();
take.onclick = () => {
  box.close();
  takeSlot?.();
};

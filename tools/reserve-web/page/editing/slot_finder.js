// The dialog that finds free nodes, and the first time at which there are enough. It books nothing.
/** @import {Span, WriteResult} from '../data/types.js' */
import {during, now, timeOf, zoneName} from '../common/clock.js';
import {button, byId, dialog, el, input, keepFocusInTab, select, update} from '../common/dom.js';
import {countOf, naturally, shortened, sum} from '../common/format.js';
import {notice, setOptions} from '../common/widgets.js';
import {expand, messageOf, preview} from '../data/api.js';
import {allNodes} from '../data/state.js';
import {warningsOf} from '../saving/outcome.js';

import {TeamChoice} from './fields.js';

/** @typedef {{team: string, nodes: string[], span: Span}} Slot */

const box = dialog('finder');
const teamChoice = new TeamChoice('finder-team');
const answer = byId('finder-answer');
const take = button('finder-take');

/** @type {Record<string, unknown>|undefined} The editor's, if it has opened this. */
let fixedTimes;
/** @type {?() => void} */
let takeSlot = null;
/** @type {(slot: Slot) => void} */
let onFound = () => {};
let timer = 0;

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
    ...(fixedTimes ?? {start: 'earliest', time: length ? String(Math.round(length)) : undefined}),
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

async function askForSlot() {
  const body = request();
  const isCurrent = () => box.open && JSON.stringify(body) === JSON.stringify(request());
  try {
    const result = await preview({method: 'POST', path: 'reservations', body});
    const names = await expand(result.nodes ?? '');
    if (isCurrent()) update(answer, describeSlot(result, names));
  } catch (error) {
    if (isCurrent()) update(answer, notice('bad', '', messageOf(error)));
  }
  take.disabled = !takeSlot;
}

function edited() {
  clearTimeout(timer);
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
 * @param {{team?: string, times?: Record<string, unknown>}} given With times, only nodes are looked
 *     for.
 * @param {(slot: Slot) => void} found
 */
export function findSlot({team = '', times}, found) {
  [fixedTimes, onFound] = [times, found];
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
  byId('finder-title').textContent = times ? 'Pick nodes' : 'Find a slot';
  byId('finder-zone').textContent = `Times are in ${zoneName}`;
  byId('finder-length-field').hidden = Boolean(times);
  take.textContent = times ? 'Select these' : 'Book this…';
  edited();
  box.showModal();
}

box.oninput = edited;
box.onclose = keepFocusInTab;
button('finder-cancel').onclick = () => box.close();
take.onclick = () => {
  box.close();
  takeSlot?.();
};

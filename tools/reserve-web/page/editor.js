// The Reserve nodes dialog.
/** @import {Write} from './types.js' */
import {messageOf, nodesPath, save, statusOf} from './api.js';
import {confirmWrite, release} from './confirm.js';
import {button, byId, dialog, el, input, select, update} from './dom.js';
import {firstFew} from './format.js';
import {announce} from './outcome.js';
import {Picker} from './picker.js';
import {showImpactOf} from './previews.js';
import {findTeam, isAdministrator, mayEdit, mayEditAny, onChange, refresh, state} from './state.js';
import {changedTerms, forgetChangedTerms, onTermsChange, showTermsOf, termsAreComplete} from './terms.js';
import {notice, setOptions} from './widgets.js';

const box = dialog('editor');
const teamList = select('team');
const otherTeam = input('other-team');
const requeue = input('requeue');
const saveButton = button('save');
const picker = new Picker(() => {
  failure = null;
  edited();
});
const anotherTeam = '*';

/** The team as the user saw it. The server refuses the save if it has changed since. */
let seen = {revision: '', hadNodes: false};
let saving = false;

/** @type {unknown} */
let failure = null;

const releasesAll = () => seen.hadNodes && !picker.selected.size;

/** @return {Write} */
function wantedWrite() {
  const {team, selected} = picker;
  const {revision} = seen;
  const terms = changedTerms();
  if (releasesAll()) return release(team, {revision, reason: terms.reason});
  const running = requeue.checked ? 'requeue' : 'leave';
  const body = {nodes: [...selected].join(','), ...terms, running, revision};
  return {method: 'PUT', path: nodesPath(team), body};
}

function acceptPresentTeam() {
  const team = findTeam(picker.team);
  const revision = team?.revision ?? state.overview?.new_team_revision ?? '';
  seen = {revision, hadNodes: Boolean(team?.node_count)};
  showTermsOf(team);
}

/** The ways on from a conflict. Each is the user's choice: nothing is overwritten unasked. */
function remedies() {
  const lost = picker.lost();
  const digest = (/** @type {string} */ revision) => revision.split('.')[1];
  const present = findTeam(picker.team)?.revision ?? state.overview?.new_team_revision ?? '';
  const stale = digest(present) !== digest(seen.revision);
  /** @type {(label: string, act: () => void) => HTMLElement} */
  const remedy = (label, act) => {
    const onclick = () => {
      failure = null;
      act();
      saveButton.focus();
    };
    return el('button.small', {onclick}, label);
  };
  const keep = () => {
    acceptPresentTeam();
    edited();
  };
  return el(
      'div', {},
      lost.length > 0 &&
          remedy(`Deselect ${firstFew(lost, lost.length, 2)}`, () => picker.set(lost, false)),
      stale && [remedy('Keep my selection', keep), remedy('Start from their change', chooseTeam)]);
}

function draw() {
  picker.draw();
  byId('picker').toggleAttribute('disabled', !picker.team);
  byId('other-team-field').hidden = teamList.value !== anotherTeam;
  saveButton.textContent = saving ? 'Saving…' :
      releasesAll()               ? 'Release all nodes' :
                                    'Save changes';
  saveButton.className = releasesAll() ? 'danger' : 'primary';
  saveButton.disabled = !picker.team || !(picker.selected.size || seen.hadNodes);
  const status = statusOf(failure);
  const title = status === 0 || status === 504 ? 'It may not have been saved.' : 'Not saved.';
  update(
      byId('editor-error'),
      failure !== null && notice('bad', title, messageOf(failure), status === 409 && remedies()));
}

function edited() {
  draw();
  const advice = picker.team ? 'Select nodes to see the impact on jobs.' : 'Choose a team first.';
  showImpactOf(saveButton.disabled ? advice : wantedWrite());
}

function chooseTeam() {
  const typed = teamList.value === anotherTeam ? otherTeam.value.trim() : teamList.value;
  const known = state.overview?.teams.find(team => team.name.toLowerCase() === typed.toLowerCase());
  picker.start(known?.name ?? typed);
  acceptPresentTeam();
  requeue.checked = false;
  failure = null;
  edited();
  picker.reveal();
}

/** @param {unknown} error */
async function fail(error) {
  await refresh();
  failure = error;
  if (!box.open) box.showModal();  // a failure must not go unseen
  edited();
}

async function submit() {
  if (saving || !termsAreComplete()) return;
  if (releasesAll()) {
    const title = `Release all nodes of ${picker.team}?`;
    const words = {title, action: 'Release all nodes', done: 'Nodes updated'};
    return confirmWrite(words, wantedWrite(), {onSaved: () => box.close(), onError: fail});
  }
  saving = true;
  failure = null;
  draw();
  try {
    const result = await save(wantedWrite());
    await refresh();
    box.close();
    announce('Nodes updated', result);
  } catch (error) {
    await fail(error);
  }
  saving = false;
  draw();
}

/** @param {string} team Empty to let the user choose. */
export function openEditor(team = '') {
  if (saving) return box.showModal();
  const names = state.overview?.teams.map(({name}) => name).filter(mayEdit) ?? [];
  const another = isAdministrator() ? [[anotherTeam, 'Another team…']] : [];
  setOptions(teamList, [['', 'Choose a team'], ...names.map(name => [name, name]), ...another]);
  requeue.disabled = !isAdministrator();
  teamList.value = team;
  otherTeam.value = '';
  forgetChangedTerms();
  chooseTeam();
  box.showModal();
  picker.reveal();
}

teamList.onchange = otherTeam.oninput = chooseTeam;
requeue.onchange = edited;
saveButton.onclick = submit;
button('editor-cancel').onclick = () => box.close();
onTermsChange(edited);
onChange(() => box.open && (mayEditAny() ? draw() : box.close()));

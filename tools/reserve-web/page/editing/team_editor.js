// The dialog for a team's members and settings.
/** @import {Team, Write} from '../data/types.js' */
import {button, byId, dialog, input, select} from '../common/dom.js';
import {setOptions} from '../common/widgets.js';
import {teamPath} from '../data/api.js';
import {findTeam, isSameRevision, onChange, revisionOf, state} from '../data/state.js';
import {confirmWrite} from '../saving/confirm.js';
import {Proposal, rebaseButtons} from '../saving/proposal.js';

import {Fields, namesIn} from './fields.js';

/** @type {Record<string, string>} */
export const accessNames = {
  shared: 'Users share nodes',
  single_user: 'One user a node',
  single_job: 'One job a node'
};

const box = dialog('team-editor');
const proposal = new Proposal(box);
const name = input('team-name');
const members = ['accounts', 'groups', 'users'];
const fields = new Fields(
    {
      ...Object.fromEntries(
          [...members, 'leads', 'overflow'].map(key => [key, input(`team-${key}`)])),
      node_access: select('team-access'),
      own_qos: input('team-own-qos'),
    },
    [...members, 'leads']);

/** @type {?Team} As the user saw it; null for a new one. */
let edited = null;

/** @return {Write|string} */
function wantedWrite() {
  const team = name.value.trim();
  if (!team) return 'Give the team a name.';
  const twin = !edited && findTeam(team);
  // An account or a group is a team as it is, and these lists would take the place of its members.
  if (twin) return `There is a team ${twin.name} already. Choose another name, or change that one.`;
  if (!edited && !state.overview?.teams_from)
    return 'Until Slurm answers, it is unknown whether that name is taken.';
  const listOf = (/** @type {string} */ key) => namesIn(fields.get(key)).join(',');
  // A team that lists nobody has a default member, which stays only if it is sent too.
  const lists = [
    ...(members.some(key => fields.isChanged(key)) ? members : []),
    ...Object.keys(fields.changed(['leads']))
  ];
  const changes = {
    ...Object.fromEntries(lists.map(key => [key, listOf(key)])),
    ...fields.changed(['overflow', 'node_access']),
    ...(fields.isChanged('own_qos') && {own_qos: String(fields.get('own_qos')).trim() || 'default'})
  };
  if (!Object.keys(changes).length)
    return edited ? 'Nothing is changed yet.' : 'Name its accounts, groups or users.';
  const body = {
    ...changes,
    reason: input('team-reason').value || undefined,
    revision: edited?.revision
  };
  return {method: 'PATCH', path: teamPath(team, 'settings'), body};
}

/**
 * @param {?Team} team
 * @param {boolean} keepsChanges
 */
function show(team, keepsChanges) {
  edited = team;
  const {
    accounts = [],
    groups = [],
    users = [],
    leads = [],
    overflow = false,
    own_qos_setting = '',
    node_access = 'default'
  } = team ?? {};
  const isPlain = team && !accounts.length && !groups.length && !users.length;
  const from = state.overview?.teams_from;
  const lists =
      {accounts, groups, users, leads, ...(isPlain && from && {[`${from}s`]: [team.name]})};
  fields.show(
      {
        ...Object.fromEntries(Object.entries(lists).map(([key, names]) => [key, names.join(', ')])),
        overflow,
        own_qos: own_qos_setting,
        node_access
      },
      keepsChanges);
  // Until Slurm has answered, it is unknown whether the default member is an account or a group.
  members.forEach(key => fields.controls[key].disabled = Boolean(isPlain && !from));
}

function remedies() {
  const present = edited && findTeam(edited.name);
  if (!edited || !present || isSameRevision(present.revision, edited.revision)) return [];
  return rebaseButtons(keepsChanges => {
    show(present, keepsChanges);
    proposal.edited();
  });
}

/**
 * @param {?Team} team Null for a new one.
 * @param {string} group For a new one to start with.
 */
export function editTeam(team, group = '') {
  if (proposal.saving) return box.showModal();
  const usual = accessNames[state.overview?.node_access ?? ''];
  setOptions(
      select('team-access'),
      [['default', `As the cluster: ${usual.toLowerCase()}`], ...Object.entries(accessNames)]);
  show(team, false);
  if (group) input('team-groups').value = group;
  name.value = team?.name ?? '';
  input('team-reason').value = '';
  byId('team-name-field').hidden = Boolean(team);
  byId('team-title').textContent = team ? `Settings of ${team.name}` : 'New team';
  byId('team-note').textContent = team?.manifest ?
      `The manifest ${team.manifest} looks after it, and its next apply sets it back.` :
      '';
  byId('team-remove').hidden = !team?.has_settings;
  proposal.open({
    write: wantedWrite,
    words: team ? {action: 'Save changes', done: 'Team changed'} :
                  {action: 'Make team', done: 'Team made'},
    guards: () => edited ? {} : {revision: revisionOf(name.value.trim())},
    remedies,
  });
}

box.oninput = () => proposal.edited();
button('team-remove').onclick = () => {
  const {name, revision} = edited ?? {name: '', revision: ''};
  confirmWrite(
      {title: `Remove the team ${name}?`, action: 'Remove', done: 'Team removed'},
      () => ({method: 'DELETE', path: teamPath(name, 'settings'), body: {revision}}),
      {onSaved: () => box.close()});
};
onChange(() => box.open && proposal.draw());

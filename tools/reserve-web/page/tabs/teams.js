/** @import {Overview, Team} from '../data/types.js' */
import {button, byId, el, update} from '../common/dom.js';
import {countOf, firstFew, shortened} from '../common/format.js';
import {badges, empty, menuButton, muted, Pager, smallButton, table, teamLabel} from '../common/widgets.js';
import {isAdministrator, mayEdit, mayEditAny, redraw, reservationsOf} from '../data/state.js';
import {releaseAll, renameTeam} from '../editing/actions.js';
import {reserveNodes} from '../editing/editor.js';
import {accessNames, editTeam} from '../editing/team_editor.js';
import {manageNodes} from '../editing/team_nodes.js';

const pager = new Pager(50, redraw);

/**
 * @param {Team} team
 * @param {?string} teamsFrom
 */
function membersCell(
    {name, accounts, groups, users, leads, members, member_count, members_hidden}, teamsFrom) {
  if (members_hidden) return muted('Private');
  const listed = Object.entries({Accounts: accounts, Groups: groups, Users: users})
                     .filter(([, names]) => names.length)
                     .map(([kind, names]) => `${kind}: ${firstFew(names)}`);
  const kind = {account: 'Slurm account', group: 'Unix group'}[teamsFrom ?? ''];
  const nobody = member_count === null ? 'Unknown until Slurm answers' : 'No users found';
  return [
    member_count ? firstFew(members, member_count) : muted(nobody),
    el('small', {}, listed.join(' · ') || `${kind ?? 'Account or group'} ${name}`),
    leads.length > 0 && el('small', {}, `Leads: ${firstFew(leads)}`),
  ];
}

/** @param {Team} team */
function nodesCell({name, nodes}) {
  const count = reservationsOf(name).length;
  return [
    nodes ? el('code', {}, shortened(nodes)) : muted(count ? 'None now' : 'None'),
    count > 0 && el('small', {}, countOf(count, 'reservation')),
  ];
}

/** @param {Team} team */
function settingsCell({overflow, own_qos, node_access, manifest}) {
  const settings = badges([
    overflow && 'Overflows to unreserved nodes', own_qos && `QOS ${own_qos} on its nodes`,
    accessNames[node_access], manifest && `From ${manifest}`
  ]);
  return settings.length ? settings : muted('Defaults');
}

/**
 * Team names cannot differ only in letter case, though Unix groups can.
 * @param {Team} team
 * @param {Team[]} stored
 */
const twinOf = ({name}, stored) =>
    stored.find(other => other.name !== name && other.name.toLowerCase() === name.toLowerCase());

/**
 * @param {Team} team
 * @param {boolean} needsName
 * @return {Record<string, () => void>}
 */
function actionsFor(team, needsName) {
  const {name} = team;
  if (needsName) return isAdministrator() ? {'Make it a team…': () => editTeam(null, name)} : {};
  return {
    ...(isAdministrator() && {
      'Reserve nodes…': () => reserveNodes({team: name}),
      'Members and settings…': () => editTeam(team)
    }),
    ...(isAdministrator() && (team.has_settings || reservationsOf(name).length) &&
        {'Rename…': () => renameTeam(team)}),
    ...(mayEdit(name) && reservationsOf(name).length &&
        {'Release all nodes…': () => releaseAll(team)}),
  };
}

/** @param {Overview} overview */
export function drawTeams({teams, teams_from, reservations}) {
  const holders = new Set(reservations.map(each => each.team));
  const stored = teams.filter(team => team.has_settings || holders.has(team.name));
  const rows = pager.slice(teams).map(team => {
    const twin = twinOf(team, stored);
    const cells = [
      [teamLabel(team.name), twin && el('small', {}, `Needs another name than ${twin.name} has`)],
      membersCell(team, teams_from),
      nodesCell(team),
      settingsCell(team),
    ];
    const menu = menuButton(`Actions for ${team.name}`, actionsFor(team, Boolean(twin)));
    const manage = !twin && (isAdministrator() || (mayEdit(team.name) && team.node_count > 0)) &&
        smallButton('Manage nodes', () => manageNodes(team));
    return {
      settings: {'data-key': team.name},
      cells: mayEditAny() ? [...cells, [manage, menu]] : cells
    };
  });
  const headings = ['Team', 'Members', 'Nodes', 'Settings'];
  const none = teams_from ?
      empty('No teams yet', 'Any Slurm account or Unix group can be given nodes.') :
      empty(
          'No team has nodes or settings',
          'The accounts and groups are unknown until Slurm answers.');
  byId('teams-toolbar').hidden = !isAdministrator();
  update(
      byId('teams'), teams.length ? table(mayEditAny() ? [...headings, ''] : headings, rows) : none,
      pager.controls(teams.length));
}

button('new-team').onclick = () => editTeam(null);

/** @import {Overview, Team} from './types.js' */
import {byId, el, update} from './dom.js';
import {openEditor} from './editor.js';
import {firstFew, shortened} from './format.js';
import {mayEdit, mayEditAny, redraw} from './state.js';
import {empty, Pager, table, teamLabel} from './widgets.js';

const pager = new Pager(50, redraw);

/**
 * @param {Team} team
 * @param {?string} teamsFrom
 */
function membersCell(
    {name, accounts, groups, users, leads, members, member_count, members_hidden}, teamsFrom) {
  if (members_hidden) return el('span.muted', {}, 'Private');
  const listed = Object.entries({Accounts: accounts, Groups: groups, Users: users})
                     .filter(([, names]) => names.length)
                     .map(([kind, names]) => `${kind}: ${firstFew(names)}`);
  const kind = {account: 'Slurm account', group: 'Unix group'}[teamsFrom ?? ''];
  return [
    member_count ? firstFew(members, member_count) : el('span.muted', {}, 'No users found'),
    el('small', {}, listed.join(' · ') || `${kind ?? 'Account or group'} ${name}`),
    leads.length > 0 && el('small', {}, `Leads: ${firstFew(leads)}`),
  ];
}

/** @param {Team} team */
function settingsCell({overflow, node_access, reservations, manifest}) {
  const access = {single_user: 'One user a node', single_job: 'One job a node'}[node_access];
  const settings = [
    overflow && 'Overflows to unreserved nodes',
    access,
    reservations.some(each => !each.lend) && 'Not lent to scavengers',
    ...new Set(reservations.flatMap(each => each.notes.map(note => `${each.nodes}: ${note}`))),
  ].flatMap(text => text ? [el('span.badge', {}, text)] : []);
  return [
    ...(settings.length ? settings : [el('span.muted', {}, 'Defaults')]),
    manifest && el('small', {}, `From the manifest ${manifest}`),
  ];
}

/** @param {Overview} overview */
export function drawTeams({teams, teams_from}) {
  const rows = pager.slice(teams).map(team => {
    const {name, nodes} = team;
    const cells = [
      teamLabel(name),
      membersCell(team, teams_from),
      nodes ? el('code', {}, shortened(nodes)) : el('span.muted', {}, 'None'),
      settingsCell(team),
    ];
    const manage =
        mayEdit(name) && el('button.small', {onclick: () => openEditor(name)}, 'Manage nodes');
    return {settings: {'data-key': name}, cells: mayEditAny() ? [...cells, manage] : cells};
  });
  const headings = ['Team', 'Members', 'Nodes', 'Settings'];
  update(
      byId('teams'),
      teams.length ? table(mayEditAny() ? [...headings, ''] : headings, rows) :
                     empty('No teams yet', 'Any Slurm account or Unix group can be given nodes.'),
      pager.controls(teams.length));
}

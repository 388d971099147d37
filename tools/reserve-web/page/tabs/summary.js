// The notices and the cards above the tabs.
/** @import {Overview} from '../data/types.js' */
import {moment, timeOf, zoneName} from '../common/clock.js';
import {byId, el, update} from '../common/dom.js';
import {number, sentence, shortened, sum} from '../common/format.js';
import {meter, notice} from '../common/widgets.js';
import {state} from '../data/state.js';

/** @param {Overview} overview */
function siteNotices(overview) {
  const {slurm_trouble, slurm_last_seen, policy_trouble, mode, policy_file} = overview;
  const asOf = slurm_last_seen ? `Node states are as of ${moment(timeOf(slurm_last_seen))}. ` :
                                 'Node states are unknown. ';
  const meanwhile = `${asOf}Changes are saved, and reach Slurm at the next sync.`;
  const lastGood = `${sentence(policy_trouble)} This shows the last good one, and cannot save.`;
  return [
    slurm_trouble &&
        notice('bad', 'Slurm is unreachable.', meanwhile, el('small', {}, slurm_trouble)),
    overview.is_limited && !overview.own_teams &&
        notice(
            'warn', 'Your teams are unknown.',
            'Until Slurm has told your accounts, what only members see is left out'),
    policy_trouble && notice('bad', 'The policy file is broken.', lastGood),
    mode !== 'enforce' &&
        notice('warn', 'Reservations are not enforced.', `The mode in ${policy_file} is ${mode}`),
  ];
}

/** @param {Overview} overview */
function scopeNote({is_limited, hides_teams, hides_nodes}) {
  const hidden =
      [hides_teams && 'other teams', hides_nodes && 'the state of the nodes'].filter(Boolean);
  const more = hidden.length ? ` PrivateData hides ${hidden.join(' and ')}.` : '';
  return is_limited && `You see only your own teams' reasons, members, usage and history.${more}`;
}

function loginNotice() {
  const again = el('button', {onclick: () => location.reload()}, 'Sign in again');
  return notice(
      'warn', 'You are no longer signed in.', 'Anything that you had not saved was dropped',
      el('div', {}, again));
}

export function drawNotices() {
  const {overview, trouble, needsLogin} = state;
  const title = overview ? 'This page is out of date.' : 'This page cannot load.';
  update(
      byId('notices'), trouble && notice('bad', title, `${sentence(trouble)} Still trying`),
      needsLogin && loginNotice(), overview && siteNotices(overview));
}

/** @param {Overview} overview */
function policyCard({default_policy, always_shared, policy_file, mode}) {
  const shared = default_policy === 'shared';
  const rule = shared ? 'share these nodes' : 'cannot run jobs, except as scavengers';
  const wouldBe = shared ? 'would share these nodes' : 'could run jobs only as scavengers';
  const badge = mode !== 'enforce' ? el('span.badge', {}, 'Not enforced') :
      shared                       ? el('span.badge.good', {}, 'Shared') :
                                     el('span.badge.warn', {}, 'Blocked');
  const meaning = mode === 'enforce' ?
      `Teams that have no reservation ${rule}.` :
      `Reservations keep no job off any node. Once enforced, teams that have none ${wouldBe}.`;
  const source = ['Set by ', el('code', {}, 'default_policy'), ' in ', el('code', {}, policy_file)];
  return el(
      'section.card.policy', {'aria-label': 'Unreserved nodes'},
      el('h2', {}, 'Unreserved nodes', badge),
      el('p', {}, meaning, always_shared && ` Always shared: ${shortened(always_shared)}.`),
      el('small', {}, source));
}

/**
 * @param {string} title
 * @param {?number} part
 * @param {number} [whole]
 * @param {string} link To the details.
 */
function figure(title, part, whole, link = '') {
  const hasWhole = whole !== undefined && part !== null;
  return el(
      'section.card.figure', {'aria-label': title}, el('h2', {}, title),
      el('strong', {}, number(part),
         hasWhole && [' ', el('span.muted', {}, `of ${number(whole)}`)]),
      hasWhole && meter(part, whole), link && el('a', {href: link}, 'See which'));
}

/** @param {Overview} overview */
export function drawSummary(overview) {
  const {nodes, teams, slurm_trouble, waiting, hides_teams, hides_nodes} = overview;
  const isKnown = !slurm_trouble && !hides_nodes;
  const used = isKnown ? sum(nodes, node => node.gpusUsed ?? 0) : null;
  const failed = isKnown ? nodes.filter(node => node.failed).length : null;
  update(byId('scope'), `Times are in ${zoneName}. `, scopeNote(overview));
  update(
      byId('summary'), policyCard(overview),
      figure(
          hides_teams ? 'Nodes your teams hold' : 'Nodes held',
          hides_teams && !overview.own_teams ? null : sum(teams, team => team.node_count),
          hides_nodes ? undefined : nodes.length),
      figure('GPUs in use', used, sum(nodes, node => node.gpus)), figure('Jobs waiting', waiting),
      figure('Failed nodes', failed, undefined, failed ? '#events' : ''));
}

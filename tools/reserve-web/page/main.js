import './common/double_click.js';

import {drawCalendar} from './calendar/calendar.js';
import {byId} from './common/dom.js';
import {isAdministrator, keepRefreshing, onChange, onSignOut, state} from './data/state.js';
import {reserveNodes} from './editing/editor.js';
import {findSlot} from './editing/slot_finder.js';
import {drawAccount, isSigningIn, takeTokenFromAddress} from './tabs/account.js';
import {drawEvents, loadEvents} from './tabs/events.js';
import {drawHistory} from './tabs/history.js';
import {drawInventory} from './tabs/inventory.js';
import {drawRackMap} from './tabs/rack_map.js';
import {drawReservations} from './tabs/reservations.js';
import {drawNotices, drawSummary} from './tabs/summary.js';
import {currentTab, drawTabs} from './tabs/tabs.js';
import {drawTeams} from './tabs/teams.js';
import {loadUsage} from './usage/usage.js';

let shownTab = '';

/** @type {Record<string, () => unknown>} These move, or fail to load, while the rest does not. */
const loaders = {
  usage: loadUsage,
  events: loadEvents,
  history: drawHistory
};

function draw() {
  const {overview} = state;
  drawAccount();
  drawNotices();
  byId('page').hidden = !overview || isSigningIn();
  byId('page-actions').hidden = !isAdministrator();
  if (!overview) return;
  drawSummary(overview);
  drawTabs();
  const tab = currentTab();
  if (tab === 'reservations') {
    drawReservations(overview);
    drawRackMap(overview);
  }
  if (tab === 'calendar') drawCalendar();
  if (tab === 'inventory') drawInventory(overview);
  if (tab === 'teams') drawTeams(overview);
  if (tab === 'events') drawEvents(overview);
  if (tab === 'history') drawHistory();
  if (shownTab !== tab) loaders[tab]?.();
  shownTab = tab;
}

onChange(draw);
onSignOut(() => {
  shownTab = '';
  document.querySelectorAll('dialog').forEach(each => each.close());
  document.querySelectorAll('[data-loaded]').forEach(each => each.replaceChildren());
  document.querySelectorAll('input').forEach(
      each => each.closest('dialog') && (each.value = each.defaultValue));
});
byId('reserve').onclick = () => reserveNodes();
byId('find-slot').onclick = () => findSlot({}, reserveNodes);
addEventListener('hashchange', takeTokenFromAddress);
setInterval(() => document.hidden || loaders[shownTab]?.(), 4000);
await takeTokenFromAddress();
keepRefreshing();

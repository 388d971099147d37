import {drawAccount, isSigningIn, takeTokenFromAddress} from './account.js';
import {drawCalendar} from './calendar.js';
import {byId} from './dom.js';
import {reserveNodes} from './editor.js';
import {drawEvents, loadEvents} from './events.js';
import {drawHistory} from './history.js';
import {drawInventory} from './inventory.js';
import {drawRackMap} from './rack_map.js';
import {drawReservations} from './reservations.js';
import {findSlot} from './slot_finder.js';
import {isAdministrator, keepRefreshing, onChange, onSignOut, state} from './state.js';
import {drawNotices, drawSummary} from './summary.js';
import {currentTab, drawTabs} from './tabs.js';
import {drawTeams} from './teams.js';
import {loadUsage} from './usage.js';
import {colourOf} from './widgets.js';

let shownTab = '';

/**
 * @type {Record<string, {load: () => unknown, seconds: number}>} These move while the rest does
 *     not.
 */
const loaders = {
  usage: {load: loadUsage, seconds: 15},
  events: {load: loadEvents, seconds: 4}
};

function draw() {
  const {overview} = state;
  drawAccount();
  drawNotices();
  byId('page').hidden = !overview || isSigningIn();
  byId('page-actions').hidden = !isAdministrator();
  if (!overview) return;
  // Holders first, so that every viewer gives them the same colours whichever tab is open.
  overview.reservations.forEach(each => colourOf(each.team));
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
  if (tab === 'history') drawHistory(overview);
  if (shownTab !== tab) loaders[tab]?.load();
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
for (const [tab, {load, seconds}] of Object.entries(loaders))
  setInterval(() => shownTab === tab && !document.hidden && load(), 1000 * seconds);
await takeTokenFromAddress();
keepRefreshing();

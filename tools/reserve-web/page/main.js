import {drawAccount, isSigningIn, takeTokenFromAddress} from './account.js';
import {byId} from './dom.js';
import {openEditor} from './editor.js';
import {drawHistory} from './history.js';
import {drawInventory} from './inventory.js';
import {drawRackMap} from './rack_map.js';
import {drawReservations} from './reservations.js';
import {isAdministrator, keepRefreshing, onChange, state} from './state.js';
import {drawNotices, drawSummary} from './summary.js';
import {currentTab, drawTabs} from './tabs.js';
import {drawTeams} from './teams.js';
import {loadUsage} from './usage.js';
import {colourOf} from './widgets.js';

let shownTab = '';

function draw() {
  const {overview} = state;
  drawAccount();
  drawNotices();
  byId('page').hidden = !overview || isSigningIn();
  byId('reserve').hidden = !isAdministrator();
  if (!overview) return;
  // Holders first, so that every viewer gives them the same colours whichever tab is open.
  overview.teams.filter(team => team.reservations.length).forEach(team => colourOf(team.name));
  drawSummary(overview);
  drawTabs();
  const tab = currentTab();
  if (tab === 'reservations') {
    drawReservations(overview);
    drawRackMap(overview);
  }
  if (tab === 'inventory') drawInventory(overview);
  if (tab === 'teams') drawTeams(overview);
  if (tab === 'history') drawHistory(overview);
  if (tab === 'usage' && shownTab !== tab) loadUsage();
  shownTab = tab;
}

onChange(draw);
byId('reserve').onclick = () => openEditor();
addEventListener('hashchange', takeTokenFromAddress);
// Hours add up even while nothing changes.
setInterval(() => state.overview && shownTab === 'usage' && !document.hidden && loadUsage(), 15000);
await takeTokenFromAddress();
keepRefreshing();

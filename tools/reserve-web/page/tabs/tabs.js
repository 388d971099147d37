// The tab bar.
import {addressOf, tabInAddress, updateAddress} from '../common/address.js';
import {byId} from '../common/dom.js';
import {redraw} from '../data/state.js';

const tabs = [...byId('tabs').querySelectorAll('button')];
const names = tabs.map(tab => tab.id.replace('tab-', ''));

export const currentTab = () => names.find(name => name === tabInAddress()) ?? names[0];

/** @param {string} name */
export function showTab(name) {
  if (name !== currentTab()) history.pushState(null, '', addressOf(name));
  redraw();
}

export function drawTabs() {
  updateAddress();
  tabs.forEach((tab, index) => {
    const current = names[index] === currentTab();
    tab.ariaSelected = String(current);
    tab.tabIndex = current ? 0 : -1;
    byId(`panel-${names[index]}`).hidden = !current;
  });
}

tabs.forEach((tab, index) => {
  tab.onclick = () => showTab(names[index]);
  tab.onkeydown = event => {
    const wanted = {ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: -1}[event.key];
    if (wanted === undefined || event.altKey) return;
    event.preventDefault();
    const next = (wanted + tabs.length) % tabs.length;
    showTab(names[next]);
    tabs[next].focus();
  };
});

addEventListener('hashchange', redraw);

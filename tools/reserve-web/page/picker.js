// The editor's choice of nodes: by click, by rack or by host list.
/** @import {ClusterNode} from './types.js' */
import {expand, messageOf} from './api.js';
import {button, byId, el, input, update} from './dom.js';
import * as format from './format.js';
import {isAdministrator, state} from './state.js';
import {Pager} from './widgets.js';

const search = input('picker-search');
const onlySelected = input('only-selected');
const hostList = input('host-list');
const hostListError = byId('host-list-error');

const allNodes = () => state.overview?.nodes ?? [];

export class Picker {
  /** @type {Set<string>} */
  selected = new Set();
  team = '';
  pager = new Pager(200, () => {
    this.draw();
    byId('picker-racks').scrollTop = 0;
  });

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    search.oninput = onlySelected.onchange = () => {
      this.pager.page = 0;
      this.draw();
    };
    button('clear-selection').onclick = () => this.set([...this.selected], false);
    button('add-hosts').onclick = () => this.addHostList();
    hostList.onkeydown = event => void (event.key === 'Enter' && this.addHostList());
  }

  /** @param {string} team Whose present nodes become the selection. */
  start(team) {
    this.team = team;
    const held = allNodes().filter(node => team && node.holder === team);
    this.selected = new Set(held.map(node => node.name));
    search.value = hostList.value = hostListError.textContent = '';
    onlySelected.checked = false;
    const inOrder = format.byRack(allNodes()).flatMap(([, nodes]) => nodes);
    this.pager.page = Math.floor(Math.max(0, inOrder.indexOf(held[0])) / this.pager.size);
  }

  /** Brings the first selected node into view, if there is one on this page. */
  reveal() {
    const list = byId('picker-racks');
    const rack = list.querySelector('.pick-rack:has(.tile :checked)');
    list.scrollTop = rack instanceof HTMLElement ? rack.offsetTop - 14 : 0;
  }

  /**
   * @param {ClusterNode} node
   * @return {string} Why the team cannot have it; empty if it can.
   */
  obstacle({holder, barred}) {
    if (holder && holder === this.team) return '';
    if (barred) return `Cannot be reserved: ${barred}`;
    if (holder) return `Held by ${holder}`;
    return isAdministrator() ? '' : 'Ask an administrator';
  }

  /** The selected nodes that someone has taken since. */
  lost() {
    const isLost = (/** @type {ClusterNode} */ node) =>
        this.selected.has(node.name) && this.obstacle(node);
    return allNodes().filter(isLost).map(node => node.name);
  }

  /**
   * @param {string[]} names
   * @param {boolean} wanted
   */
  set(names, wanted) {
    for (const name of names) this.selected[wanted ? 'add' : 'delete'](name);
    hostListError.textContent = '';
    this.onChange();
  }

  async addHostList() {
    try {
      const names = new Set(await expand(hostList.value));
      const refused = allNodes().filter(node => names.has(node.name) && this.obstacle(node));
      const causes = refused.map(node => `${node.name} (${this.obstacle(node)})`);
      if (refused.length) throw new Error(format.firstFew(causes, causes.length, 4));
      hostList.value = '';
      this.set([...names], true);
    } catch (error) {
      hostListError.textContent = `Nothing added: ${format.sentence(messageOf(error))}`;
    }
  }

  /** @param {ClusterNode} node */
  tile(node) {
    const {name} = node;
    const obstacle = this.obstacle(node);
    const checked = this.selected.has(name);
    const onchange = () => this.set([name], !checked);
    const out = format.isOutOfService(node);
    const status = node.gpus && !out ? `${node.gpusFree} free` : format.stateName(node);
    const box = {type: 'checkbox', checked, disabled: !!obstacle && !checked, onchange};
    const notes = [
      el('small', {}, ` ${format.hardware(node)}`),
      el((obstacle ? checked : out) ? 'small.error' : 'small', {}, ` ${obstacle || status}`),
    ];
    return el(
        obstacle ? 'label.tile.taken' : 'label.tile', {'data-key': name}, el('input', box),
        el('span', {}, el('b', {}, name), notes));
  }

  /**
   * @param {string} rack
   * @param {ClusterNode[]} onPage
   * @param {ClusterNode[]} whole With those on other pages.
   */
  rack(rack, onPage, whole) {
    const open = whole.filter(node => !this.obstacle(node)).map(node => node.name);
    const count = open.filter(name => this.selected.has(name)).length;
    const checked = count > 0 && count === open.length;
    const box = el('input', {
      type: 'checkbox',
      checked,
      indeterminate: count > 0 && !checked,
      disabled: !open.length,
      onchange: () => this.set(open, !checked),
    });
    const note = open.length ? ` ${count} of ${open.length} selected` : ' none available';
    return el(
        'div.pick-rack', {'data-key': `rack ${rack}`},
        el('label.check', {}, box, rack, el('span.muted', {}, note)),
        el('div.tiles', {}, onPage.map(node => this.tile(node))));
  }

  draw() {
    const selected = allNodes().filter(node => this.selected.has(node.name));
    const gpus = format.countOf(format.sum(selected, node => node.gpus), 'GPU');
    update(
        byId('selection-size'), `${format.countOf(this.selected.size, 'node')} selected, ${gpus}`);
    const shown =
        (onlySelected.checked ? selected : allNodes()).filter(format.matcher(search.value));
    const racks = new Map(format.byRack(shown));
    const page = format.byRack(this.pager.slice([...racks.values()].flat()));
    update(
        byId('picker-racks'),
        page.map(([name, nodes]) => this.rack(name, nodes, racks.get(name) ?? [])),
        !shown.length && el('p.empty', {}, 'No node matches.'), this.pager.controls(shown.length));
  }
}

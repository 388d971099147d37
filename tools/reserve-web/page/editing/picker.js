// The editor's choice of nodes: by click, by rack or by host list.
/** @import {ClusterNode} from '../data/types.js' */
import {button, byId, el, input, update} from '../common/dom.js';
import * as format from '../common/format.js';
import {Search} from '../common/search.js';
import {Pager} from '../common/widgets.js';
import {expand, messageOf} from '../data/api.js';
import {allNodes} from '../data/state.js';
import {outlook} from '../data/timetable.js';

import {rebased} from './fields.js';

const onlySelected = input('only-selected');
const hostList = input('host-list');
const hostListError = byId('host-list-error');

export class Picker {
  /** @type {Set<string>} */
  selected = new Set();
  /** @type {(node: ClusterNode) => string} Why it cannot be had; empty if it can. */
  obstacle = () => '';
  pager = new Pager(200, () => {
    this.draw();
    byId('picker-racks').scrollTop = 0;
  });

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    const filter = () => {
      this.pager.page = 0;
      this.draw();
    };
    this.search = new Search(input('picker-search'), filter);
    onlySelected.onchange = filter;
    button('clear-selection').onclick = () => this.set([...this.selected], false);
    button('add-hosts').onclick = () => this.addHostList();
    hostList.onkeydown = event => void (event.key === 'Enter' && this.addHostList());
  }

  /**
   * @param {string[]} names
   * @param {string} filter
   */
  start(names, filter = '') {
    this.selected = new Set(names);
    this.search.field.value = filter;
    hostList.value = hostListError.textContent = '';
    onlySelected.checked = false;
    const inOrder = format.grouped(this.search.filter(allNodes())).flatMap(([, nodes]) => nodes);
    const first = inOrder.findIndex(node => this.selected.has(node.name));
    this.pager.page = Math.floor(Math.max(0, first) / this.pager.size);
  }

  /**
   * Goes on from what someone else has made of the nodes.
   * @param {string[]} before As the user saw them.
   * @param {string[]} present
   * @param {boolean} keepsChanges The user's are made to those.
   */
  rebase(before, present, keepsChanges) {
    this.selected = new Set(keepsChanges ? rebased(before, [...this.selected], present) : present);
    this.onChange();
  }

  /** Brings the first selected node into view, if there is one on this page. */
  reveal() {
    const list = byId('picker-racks');
    const rack = list.querySelector('.pick-rack:has(.tile :checked)');
    list.scrollTop = rack instanceof HTMLElement ? rack.offsetTop - 14 : 0;
  }

  /** The selected nodes that cannot be had. */
  lost() { return allNodes().filter(node => this.selected.has(node.name) && this.obstacle(node)); }

  /**
   * @param {string[]} names
   * @param {boolean} wanted
   */
  set(names, wanted) {
    for (const name of names) this.selected[wanted ? 'add' : 'delete'](name);
    hostListError.textContent = '';
    this.onChange();
  }

  get hasTypedHostList() { return Boolean(hostList.value.trim()); }

  /** @return {Promise<boolean>} Whether it could. */
  async addHostList() {
    try {
      const names = await expand(hostList.value);
      const nodes = new Map(allNodes().map(node => [node.name, node]));
      const causes = names.flatMap(name => {
        const node = nodes.get(name);
        const cause = node ? this.obstacle(node) : 'No such node';
        return cause ? [`${name} (${cause})`] : [];
      });
      if (causes.length) throw new Error(format.firstFew(causes, causes.length, 4));
      hostList.value = '';
      this.set(names, true);
      return true;
    } catch (error) {
      hostListError.textContent = `Nothing added: ${format.sentence(messageOf(error))}`;
      hostListError.scrollIntoView({block: 'nearest'});
      return false;
    }
  }

  /** @param {ClusterNode} node */
  tile(node) {
    const {name} = node;
    const obstacle = this.obstacle(node);
    const checked = this.selected.has(name);
    const onchange = () => this.set([name], !checked);
    const out = format.isOutOfService(node);
    const status = node.gpus && node.gpusFree !== null && !out ? `${node.gpusFree} free` :
                                                                 format.stateName(node);
    const standsIn = node.parts.find(part => part.reservation?.stands_in_for)?.reservation;
    const held = standsIn ? `Stands in for ${standsIn.stands_in_for}, and makes way` :
                            `${node.holder} ${outlook(node)}`.trim();
    const box = {type: 'checkbox', checked, disabled: !!obstacle && !checked, onchange};
    const notes = [
      el('small', {}, ` ${format.hardware(node)}`),
      el((obstacle ? checked : out) ? 'small.line.error' : 'small.line', {},
         ` ${obstacle || status}`),
      !obstacle && held && el('small.line', {}, ` ${held}`),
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
    const shown = this.search.filter(onlySelected.checked ? selected : allNodes());
    const racks = new Map(format.grouped(shown));
    const page = format.grouped(this.pager.slice([...racks.values()].flat()));
    update(
        byId('picker-racks'),
        page.map(([name, nodes]) => this.rack(name, nodes, racks.get(name) ?? [])),
        !shown.length && el('p.empty', {}, 'No node matches.'), this.pager.controls(shown.length));
  }
}

// The search boxes for nodes.
/** @import {ClusterNode} from '../data/types.js' */
import {expand} from '../data/api.js';
import {allNodes} from '../data/state.js';

import {borrowersOf, groupBy, stateName} from './format.js';

/** @type {Record<string, (node: ClusterNode) => string[]>} What a word can be the whole name of. */
const namesOf = {
  node: node => [node.name],
  rack: node => [node.rack],
  gpu: node => [node.gpuType],
  holder: node => node.parts.map(part => part.reservation?.team ?? part.inSlurm?.name ?? ''),
};

/** @param {ClusterNode} node */
const textsOf = node =>
    [...Object.values(namesOf).flatMap(names => names(node)), stateName(node), node.reason,
     node.barred || (node.holder ? '' : 'unreserved'), ...borrowersOf(node)];

/** @typedef {{kind: string, matches: (node: ClusterNode) => boolean}} Word */

export class Search {
  /** @type {Map<string, ?Set<string>>} As the server has read them. Null until it has. */
  hostLists = new Map();

  /**
   * @param {HTMLInputElement} field
   * @param {() => void} onChange
   */
  constructor(field, onChange) {
    this.field = field;
    this.onChange = onChange;
    field.oninput = () => {
      const words = this.lists().flat();
      this.hostLists =
          new Map([...this.hostLists].filter(([word, names]) => names && words.includes(word)));
      onChange();
    };
  }

  /** The words. Those with commas between them are in one list. */
  lists() {
    const text =
        this.field.value
            .replace(
                /\[[^\]]*/g,
                ranges => ranges.replace(/\s*([[,-])\s*/g, '$1').trim().replace(/\s+/g, ','))
            .replace(/\s*,\s*/g, ',');
    return text.split(/\s+/)
        .map(list => [...list.match(/(?:\[[^\]]*\]?|[^,[])+/g) ?? []])
        .filter(list => list.length);
  }

  /**
   * @param {string} word
   * @return {Word}
   */
  read(word) {
    if (word.includes('[')) {
      if (!this.hostLists.has(word)) {
        this.hostLists.set(word, null);
        expand(word).then(names => {
          this.hostLists.set(word, new Set(names));
          this.onChange();
        }, () => {});  // it may be only half typed
      }
      const names = this.hostLists.get(word);
      return {kind: 'node', matches: node => Boolean(names?.has(node.name))};
    }
    for (const [kind, names] of Object.entries(namesOf)) {
      const matches = (/** @type {ClusterNode} */ node) => names(node).includes(word);
      if (allNodes().some(matches)) return {kind, matches};
    }
    const part = word.toLowerCase();
    /** @param {ClusterNode} node */
    const matches = node => textsOf(node).some(text => text.toLowerCase().includes(part));
    // One node that does not exist must not hide the others of a list.
    return {kind: /\d$/.test(word) && !allNodes().some(matches) ? 'node' : '', matches};
  }

  /**
   * Each word narrows the search, but a list, or several names of one kind, find any of them. A
   * word that is the whole name of a node, rack or team means just that: gpu1 is not gpu10.
   * @param {ClusterNode[]} nodes
   */
  filter(nodes) {
    const lists =
        this.lists().map((list, index) => ({words: list.map(word => this.read(word)), index}));
    const alike = groupBy(lists, ({words, index}) => words[0].kind || `${index}`);
    return [...alike.values()].reduce((left, group) => {
      const words = group.flatMap(list => list.words);
      return left.filter(node => words.some(word => word.matches(node)));
    }, nodes);
  }
}

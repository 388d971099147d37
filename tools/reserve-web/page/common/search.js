// The search boxes for nodes.
/** @import {ClusterNode} from '../data/types.js' */
import {expand} from '../data/api.js';
import {allNodes} from '../data/state.js';

import {stateName} from './format.js';

/** @param {string} word */
const isHostList = word => /[[,]/.test(word);

/** @param {ClusterNode} node */
const namesOf = node =>
    [node.name, node.rack, node.gpuType,
     ...node.parts.map(part => part.reservation?.team ?? part.inSlurm?.name ?? '')];

/** @param {ClusterNode} node */
const textsOf = node =>
    [...namesOf(node), stateName(node), node.reason,
     node.barred || (node.holder ? '' : 'unreserved')];

export class Search {
  /**
   * @type {Map<string, Set<string>>} The host lists among the words, as the server has read them.
   */
  hostLists = new Map();

  /**
   * @param {HTMLInputElement} field
   * @param {() => void} onChange
   */
  constructor(field, onChange) {
    this.field = field;
    field.oninput = async () => {
      const words = this.words().filter(word => isHostList(word) && !this.hostLists.has(word));
      if (!words.length) return onChange();
      const names = await Promise.all(words.map(word => expand(word).catch(() => null)));
      const known = [...this.hostLists].filter(([word]) => this.words().includes(word));
      this.hostLists = new Map(known);
      words.forEach(
          (word, index) => names[index] && this.hostLists.set(word, new Set(names[index])));
      onChange();
    };
  }

  words() { return this.field.value.split(/\s+/).filter(Boolean); }

  /**
   * Those that have every word. One that is the whole name of a node, rack or team means just that:
   * gpu1 is not gpu10.
   * @param {ClusterNode[]} nodes
   */
  filter(nodes) {
    return this.words().reduce((left, word) => {
      const listed = this.hostLists.get(word);
      if (listed) return left.filter(node => listed.has(node.name));
      const isNamed = (/** @type {ClusterNode} */ node) => namesOf(node).includes(word);
      if (allNodes().some(isNamed)) return left.filter(isNamed);
      const part = word.toLowerCase();
      return left.filter(node => textsOf(node).some(text => text.toLowerCase().includes(part)));
    }, nodes);
  }
}

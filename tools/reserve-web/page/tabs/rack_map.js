// The racks as a picture: colour is the holder, and the filled part is the load.
/** @import {ClusterNode, Overview} from '../data/types.js' */
import {byId, el, update} from '../common/dom.js';
import {borrowersOf, countOf, grouped, isOutOfService, loadOf, number, stateName, sum, usersOf} from '../common/format.js';
import {colourOf, percent} from '../common/widgets.js';
import {onSignOut, state} from '../data/state.js';
import {outlook} from '../data/timetable.js';

import {showInInventory} from './inventory.js';

/** Up to this many, nodes are drawn with their names. */
const roomyNodes = 96;
const nodesInBox = 128;

/** @type {Map<string, Box>} */
let boxes = new Map();

/** @param {ClusterNode} node */
function loadText(node) {
  const {used, all, unit} = loadOf(node);
  return isOutOfService(node) ? stateName(node) :
      used === null           ? 'Load unknown' :
                                `${used} of ${all} ${unit}s`;
}

/** @param {ClusterNode} node */
const titleOf = node => [node.name, node.holder || 'unreserved', loadText(node), ...usersOf(node),
                         outlook(node)]
                            .filter(Boolean)
                            .join(' · ');

/**
 * @param {ClusterNode} node
 * @param {boolean} roomy
 */
function cell(node, roomy) {
  const {used, all} = loadOf(node);
  const [other = 0, scavenged = 0, short = 0] = node.borrowed?.map(([, load]) => load) ?? [];
  const upTo = (/** @type {number} */ left) => percent(Math.max(0, (used ?? 0) - left), all);
  const borrowed = node.borrowed?.length ?
      `--own: ${upTo(other + scavenged + short)}; --short: ${upTo(other + scavenged)};` :
      '';
  const settings = {
    'data-node': node.name,
    title: titleOf(node),
    style: `${colourOf(node.holder)} ${borrowed} --load: ${upTo(0)}`,
  };
  const marks =
      `${isOutOfService(node) ? '.out' : ''}${!node.holder && outlook(node) ? '.booked' : ''}`;
  return el(`span.cell${marks}`, settings, roomy && [
    node.name, ...[loadText(node), ...borrowersOf(node)].map(text => el('small', {}, text))
  ]);
}

/** A rack, or part of a large one. It redraws only the nodes that have changed. */
class Box {
  heading = el('div.heading');
  cells = el('div.cells', {role: 'img'});

  /** @type {string[]} */
  drawn = [];

  /** @param {string} key */
  constructor(key) { this.element = el('div.rack', {'data-key': key}, this.heading, this.cells); }

  /**
   * @param {string} rack
   * @param {ClusterNode[]} nodes
   * @param {boolean} roomy
   */
  draw(rack, nodes, roomy) {
    const facts = nodes.map(
        node =>
            `${roomy} ${titleOf(node)} ${node.gpusUsed} ${state.overview?.colours[node.holder]}`);
    const changed = [...facts.keys()].filter(index => facts[index] !== this.drawn[index]);
    if (facts.length !== this.drawn.length) {
      this.cells.replaceChildren(...nodes.map(node => cell(node, roomy)));
    } else if (changed.length) {
      changed.forEach(index => this.cells.children[index].replaceWith(cell(nodes[index], roomy)));
    } else {
      return;
    }
    this.drawn = facts;
    const gpus = sum(nodes, node => node.gpus);
    const size = countOf(nodes.length, 'node');
    const isKnown = gpus && nodes.every(node => !node.gpus || node.gpusUsed !== null);
    const load = isKnown ?
        `${number(sum(nodes, node => node.gpusUsed ?? 0))} of ${number(gpus)} GPUs` :
        size;
    const name = el('button.plain', {onclick: () => showInInventory({rack: nodes[0].rack})}, rack);
    update(this.heading, name, el('small.muted', {}, load));
    const holders = new Set(nodes.map(node => node.holder || 'unreserved'));
    this.cells.ariaLabel = `${size}: ${[...holders].join(', ')}`;
  }
}

/** @param {Overview} overview */
function legend({teams}) {
  const holders = teams.filter(team => team.node_count).map(team => team.name);
  const named = holders.slice(0, 12);
  const others = holders.length - named.length;
  return el(
      'ul.legend', {}, named.map(name => el('li', {}, el('i.dot', {style: colourOf(name)}), name)),
      others > 0 && el('li', {}, `and ${countOf(others, 'more team')}`),
      el('li', {}, el('i.dot'), 'Unreserved'), el('li', {}, el('i.cell.booked'), 'Reserved later'),
      el('li', {}, el('i.cell', {style: '--load: 50%'}), 'Filled part in use'),
      el('li', {}, el('i.dot.short-jobs'), 'By short jobs'),
      el('li', {}, el('i.dot.scavengers'), 'By scavengers, or other guests'),
      el('li', {}, el('i.cell.out'), 'Out of service, or reserved in Slurm'));
}

/** @param {Overview} overview */
export function drawRackMap(overview) {
  const roomy = overview.nodes.length <= roomyNodes;
  const earlier = boxes;
  boxes = new Map();
  for (const [rack, all] of grouped(overview.nodes)) {
    for (let first = 0; first < all.length; first += nodesInBox) {
      const key = `${rack} ${first}`;
      const box = earlier.get(key) ?? new Box(key);
      box.draw(rack, all.slice(first, first + nodesInBox), roomy);
      boxes.set(key, box);
    }
  }
  update(heading, el('h2', {}, 'Racks'), legend(overview));
  racks.classList.toggle('roomy', roomy);
  update(racks, [...boxes.values()].map(each => each.element));
}

const heading = byId('rack-heading');
const racks = byId('racks');
onSignOut(() => boxes.clear());
racks.addEventListener('click', ({target}) => {
  const name = target instanceof Element && target.closest('.cell')?.getAttribute('data-node');
  if (name) showInInventory({search: name});
});

// Manage nodes: all that a team holds now, as one list.
/** @import {Team, Write} from '../data/types.js' */
import {during, now} from '../common/clock.js';
import {teamPath} from '../data/api.js';
import {allNodes, findTeam, isAdministrator, isSameRevision} from '../data/state.js';
import {nextPart, repeats} from '../data/timetable.js';
import {rebaseButtons} from '../saving/proposal.js';

import {askAboutLateJobsOf, box, openNodeDialog, picker, proposal, runningAsked} from './node_dialog.js';
import {obstaclesTo} from './obstacles.js';
import {showTerms} from './terms.js';

/** @param {Team} team */
function holdingOf({name, revision}) {
  const nodes = allNodes().filter(node => node.holder === name);
  const ends = new Set(nodes.flatMap(node => {
    const held = nextPart(node, part => part.reservation);
    const reservation = held?.part.reservation;
    if (!held || reservation?.kind !== 'reservation') return [];
    return [repeats(reservation) ? held.span.end : held.part.times[held.part.times.length - 1].end];
  }));
  // As the server does, a new node gets the end of the others if they all have the same.
  return {
    revision,
    names: nodes.map(node => node.name),
    end: ends.size === 1 ? [...ends][0] : Infinity
  };
}

/** @param {Team} team */
export function manageNodes(team) {
  if (proposal.saving) return box.showModal();
  const {name} = team;
  let seen = holdingOf(team);
  const span = () => ({start: now(), end: seen.end});

  /** @return {Write|string} */
  function write() {
    if (!picker.selected.size && !seen.names.length) return 'Select nodes.';
    const nodes = picker.selected.size ? {nodes: [...picker.selected].join(',')} : {none: true};
    return {
      method: 'PUT',
      path: teamPath(name, 'nodes'),
      body: {...nodes, ...runningAsked(), revision: seen.revision}
    };
  }

  function remedies() {
    const present = findTeam(name);
    if (!present || isSameRevision(present.revision, seen.revision)) return [];
    return rebaseButtons(keepsChanges => {
      const before = seen.names;
      seen = holdingOf(present);
      picker.rebase(before, seen.names, keepsChanges);
    });
  }

  showTerms(null);
  picker.start(seen.names);
  const added =
      isAdministrator() ? ` One that you add is its own from now, ${during(span())}.` : '';
  openNodeDialog(
      {
        title: `Nodes of ${name}`,
        note: `Ticked are the nodes that ${name} holds now.${
            added} Reservations that start later stay as they are.`,
        hasTerms: false,
        obstacles: () => obstaclesTo({times: [span()], kept: seen.names}),
      },
      {
        write,
        remedies,
        words: {action: 'Save changes', done: 'Nodes updated'},
        onSaved: (result, sent) => askAboutLateJobsOf(result, sent, name),
      });
}

// The changes to reservations that need no editor.
/** @import {ClusterNode, Reservation, Team} from '../data/types.js' */
import {forServer, moment, now} from '../common/clock.js';
import {el} from '../common/dom.js';
import {smallButton} from '../common/widgets.js';
import {teamPath} from '../data/api.js';
import {allNodes} from '../data/state.js';
import {nextPart} from '../data/timetable.js';
import {askAboutLateJobs, confirmWrite} from '../saving/confirm.js';

/**
 * @param {Reservation} reservation
 * @param {() => void} [onSaved]
 */
export function release({id, team, kind, revision, span}, onSaved) {
  const ofLoan = span.start > now() ?
      {title: `Call loan ${id} off?`, action: 'Call off', done: 'Loan called off'} :
      {title: `Give loan ${id} back?`, action: 'Give back', done: 'Loan given back'};
  const words = kind === 'loan' ? ofLoan : {
    title: `Release reservation ${id} of ${team}?`,
    action: 'Release',
    done: 'Reservation released'
  };
  confirmWrite(
      words, () => ({method: 'DELETE', path: `reservations/${id}`, body: {revision}}), {onSaved});
}

/** @param {Team} team */
export function releaseAll({name, revision}) {
  const words = {
    title: `Release all nodes of ${name}?`,
    action: 'Release all',
    done: 'Nodes released'
  };
  confirmWrite(words, () => ({method: 'DELETE', path: teamPath(name, 'nodes'), body: {revision}}));
}

/** @param {Team} team */
export function renameTeam({name}) {
  const field = Object.assign(
      document.createElement('input'),
      {value: name, maxLength: 64, autocapitalize: 'none', spellcheck: false});
  confirmWrite(
      {title: `Rename the team ${name}?`, action: 'Rename', done: 'Team renamed'},
      () => ({method: 'POST', path: teamPath(name, 'rename'), body: {new: field.value.trim()}}),
      {fields: [el('label.field', {}, 'New name', field)]});
}

/**
 * @param {Reservation} series
 * @param {number} [start] Of the occurrence to offer first.
 * @param {() => void} [onSaved]
 */
export function skipOccurrence({id, times, revision}, start, onSaved) {
  const list = document.createElement('select');
  // An occurrence is named by its last second: the server reads a time at midnight as a whole day.
  list.append(...times.map(
      each =>
          new Option(moment(each.start), forServer(each.end - 1), false, each.start === start)));
  confirmWrite(
      {
        title: `Skip an occurrence of reservation ${id}?`,
        action: 'Skip it',
        done: 'Occurrence skipped'
      },
      () => ({method: 'DELETE', path: `reservations/${id}`, body: {on: list.value, revision}}),
      {fields: [el('label.field', {}, 'Occurrence', list)], onSaved});
}

/**
 * @param {string} name
 * @param {string} substitute
 */
export function replaceNode(name, substitute = '') {
  const field = Object.assign(document.createElement('input'), {
    value: substitute,
    placeholder: 'Empty for its stand-in, or the most alike',
    autocapitalize: 'none',
    spellcheck: false,
  });
  const requeue = Object.assign(document.createElement('input'), {type: 'checkbox'});
  const body = () =>
      ({with: field.value.trim() || undefined, running: requeue.checked ? 'requeue' : 'leave'});
  confirmWrite(
      {title: `Replace ${name} for good?`, action: 'Replace', done: `${name} replaced`},
      () => ({method: 'POST', path: `nodes/${encodeURIComponent(name)}/replace`, body: body()}), {
        fields: [
          el('label.field', {}, 'With', field),
          el('label.check', {}, requeue, 'Requeue the jobs of other teams there')
        ],
        // Or the server might choose anew, and another.
        guards: shown => shown?.nodes ? {with: shown.nodes} : {},
        onSaved: (result, sent) => {
          const node = allNodes().find(each => each.name === result.nodes);
          const held = node && nextPart(node, part => part.reservation);
          askAboutLateJobs(result, sent, held?.part.reservation?.id);
        },
      });
}

/** @param {ClusterNode} node */
export const replaceButton = ({name, parts}) =>
    parts.some(part => part.reservation && part.reservation.kind !== 'stand_in') &&
    smallButton('Replace…', () => replaceNode(name), `Replace ${name}`);

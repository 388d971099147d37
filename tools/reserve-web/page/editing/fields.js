// A dialog's fields. It tells what the user has changed, so that the rest is not sent and stays.
import {input, select} from '../common/dom.js';
import {setOptions} from '../common/widgets.js';
import {state} from '../data/state.js';

/** @typedef {Record<string, string|boolean>} Values */

/** @param {string|boolean} typed With commas between them. */
export const namesIn = typed => String(typed).split(',').map(each => each.trim()).filter(Boolean);

/**
 * Makes one user's additions and removals to what another has made of the same list.
 * @param {string[]} before
 * @param {string[]} mine
 * @param {string[]} theirs
 */
export function rebased(before, mine, theirs) {
  const [had, wants] = [new Set(before), new Set(mine)];
  return [...new Set([
    ...theirs.filter(name => wants.has(name) || !had.has(name)),
    ...mine.filter(name => !had.has(name))
  ])];
}

export class Fields {
  /** @type {Values} */
  initial = {};

  /**
   * @param {Record<string, HTMLInputElement|HTMLSelectElement>} controls
   * @param {string[]} lists Those that hold names with commas between them.
   */
  constructor(controls, lists = []) {
    this.controls = controls;
    this.lists = lists;
  }

  /** @param {string} name */
  get(name) {
    const control = this.controls[name];
    return control instanceof HTMLInputElement && control.type === 'checkbox' ? control.checked :
                                                                                control.value;
  }

  /** @param {string} name */
  isChanged(name) { return this.get(name) !== this.initial[name]; }

  /** @param {string[]} names */
  changed(names) {
    return Object.fromEntries(
        names.filter(name => this.isChanged(name)).map(name => [name, this.get(name)]));
  }

  /**
   * @param {Values} values
   * @param {boolean} keepsChanges What the user has typed stays.
   */
  show(values, keepsChanges = false) {
    for (const [name, value] of Object.entries(values)) {
      const key = typeof value === 'boolean' ? 'checked' : 'value';
      let typed = keepsChanges && this.isChanged(name) ? this.get(name) : null;
      if (typed !== null && this.lists.includes(name))
        typed = rebased(namesIn(this.initial[name]), namesIn(typed), namesIn(value)).join(', ');
      Reflect.set(this.controls[name], key, value);
      this.initial[name] = this.get(name);  // as the field holds it, say with no line breaks
      if (typed !== null) Reflect.set(this.controls[name], key, typed);
    }
  }
}

// A list of the teams, with a field for one that is not on it.

const another = '*';

export class TeamChoice {
  /** @param {string} id Of the list. The field is `other-ID`. */
  constructor(id) {
    this.list = select(id);
    this.other = input(`other-${id}`);
    this.list.addEventListener('input', () => this.draw());
  }

  /**
   * @param {string} team
   * @param {string} except
   */
  fill(team, except = '') {
    const names = state.overview?.teams.map(({name}) => name).filter(name => name !== except) ?? [];
    setOptions(
        this.list,
        [['', 'Choose a team'], ...names.map(name => [name, name]), [another, 'Another team…']]);
    const isListed = !team || names.includes(team);
    this.list.value = isListed ? team : another;
    this.other.value = isListed ? '' : team;
    this.draw();
  }

  draw() { this.other.parentElement?.toggleAttribute('hidden', this.list.value !== another); }

  get team() { return this.list.value === another ? this.other.value.trim() : this.list.value; }
}

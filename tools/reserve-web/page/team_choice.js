// A list of the teams, with a field for one that is not on it.
import {input, select} from './dom.js';
import {state} from './state.js';
import {setOptions} from './widgets.js';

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
  offer(team, except = '') {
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

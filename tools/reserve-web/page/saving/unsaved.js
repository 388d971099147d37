// Keeps what has been typed into a dialog from being lost to Escape, or to a reload.
import {el} from '../common/dom.js';
import {notice, smallButton} from '../common/widgets.js';

export class Unsaved {
  atOpening = '';
  /** @type {() => unknown} What the dialog holds beyond its fields. */
  more = () => null;
  /** @type {?() => void} What the user has asked for, while they are asked whether they mean it. */
  leaving = null;

  /**
   * @param {HTMLDialogElement} box
   * @param {() => void} draw
   * @param {() => boolean} isSaving
   */
  constructor(box, draw, isSaving) {
    this.box = box;
    this.draw = draw;
    /** @param {Event} event */
    const onEscape = event => {
      if (!isSaving() && !this.exists()) return;
      event.preventDefault();
      if (!isSaving()) this.leave(() => box.close());
    };
    // A browser does not let a page refuse two cancel events in a row, but the key it may.
    box.addEventListener('keydown', event => {
      const {key, target} = event;
      const clearsSearch =
          target instanceof HTMLInputElement && target.type === 'search' && target.value;
      if (key === 'Escape' && !clearsSearch) onEscape(event);
    });
    box.addEventListener('cancel', onEscape);
    addEventListener('beforeunload', event => box.open && this.exists() && event.preventDefault());
  }

  content() {
    const fields = [...this.box.querySelectorAll('input:not([type=search]), select')].filter(
        field => !field.closest('[data-view]'));
    const values = fields.map(
        field => field instanceof HTMLInputElement ?
            [field.value, field.checked, field.validity.badInput] :
            Reflect.get(field, 'value'));
    return JSON.stringify([values, this.more()]);
  }

  /** @param {() => unknown} more */
  start(more = () => null) {
    this.more = more;
    this.leaving = null;
    this.atOpening = this.content();
  }

  exists() { return this.content() !== this.atOpening; }

  /** @param {() => void} act Which closes the dialog. */
  leave(act) {
    if (!this.exists()) return act();
    this.leaving = act;
    this.draw();
    const stay = this.box.querySelector('[data-key=unsaved] button');
    if (stay instanceof HTMLElement) stay.focus();
  }

  question() {
    const {leaving} = this;
    if (!leaving) return null;
    /** @type {(text: string, act: () => void) => HTMLElement} */
    const answer = (text, act) => smallButton(text, () => {
      this.leaving = null;
      this.draw();
      act();
    });
    const answers =
        el('div', {}, answer('Keep editing', () => {}), answer('Discard them', leaving));
    return el(
        'div', {'data-key': 'unsaved'}, notice('warn', '', 'Your changes are not saved', answers));
  }
}

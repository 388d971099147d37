// The first half of a double click may open a dialog, close one, or take a row out of a list. The
// second would then land on something that the user has never seen. It is dropped.

/** @type {?{control: Element, name: string, x: number, y: number, time: number}} */
let first = null;
let isStray = false;

/**
 * A control that has been drawn anew is still the one that the user saw.
 * @param {Element} control
 */
const nameOf = control => control.matches('button') ?
    `${control.closest('dialog')?.id} ${control.ariaLabel} ${control.textContent}` :
    '';

/** @param {MouseEvent} event */
function dropIfStray(event) {
  if (!isStray || event.detail === 0) return;  // 0 is a click by keyboard
  event.preventDefault();
  event.stopPropagation();
}

/** @param {MouseEvent} event */
function onPress(event) {
  const {target, detail, clientX: x, clientY: y, timeStamp: time} = event;
  if (!(target instanceof Element)) return;
  const control = target.closest('label') ?? target.closest('button, a, summary, td') ?? target;
  const name = nameOf(control);
  // A browser does not count the clicks of every kind of pointer.
  const isSoon = detail > 1 || time - (first?.time ?? 0) < 400;
  if (!first || !isSoon || Math.hypot(x - first.x, y - first.y) >= 8)
    first = {control, name, x, y, time};
  isStray = control !== first.control && !(name && name === first.name);
  dropIfStray(event);
}

addEventListener('mousedown', onPress, {capture: true});
addEventListener('click', dropIfStray, {capture: true});

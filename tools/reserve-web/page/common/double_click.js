// The first half of a double click may open a dialog, close one, or take a row out of a list. The
// second would then land on something that the user has never seen. It is dropped.

/** @type {?EventTarget} */
let first = null;
let isStray = false;

/** @param {MouseEvent} event */
const controlOf = ({target}) => target instanceof Element ?
    target.closest('label') ?? target.closest('button, a, summary, td') ?? target :
    target;

/** @param {MouseEvent} event */
function dropIfStray(event) {
  if (!isStray || event.detail === 0) return;  // 0 is a click by keyboard
  event.preventDefault();
  event.stopPropagation();
}

addEventListener('mousedown', event => {
  if (event.detail <= 1) first = controlOf(event);
  isStray = controlOf(event) !== first;
  dropIfStray(event);
}, {capture: true});
addEventListener('click', dropIfStray, {capture: true});

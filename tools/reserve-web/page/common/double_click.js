// The first half of a double click may open a dialog, close one, or take a row out of a list. The
// second would then land on something that the user has never seen. It is dropped.

/** @type {{control: ?EventTarget, x: number, y: number, time: number}} */
let first = {control: null, x: 0, y: 0, time: 0};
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
  const {detail, clientX: x, clientY: y, timeStamp: time} = event;
  // A browser does not count the clicks of every kind of pointer.
  const isSecond =
      (detail > 1 || time - first.time < 400) && Math.hypot(x - first.x, y - first.y) < 8;
  if (!isSecond) first = {control: controlOf(event), x, y, time};
  isStray = controlOf(event) !== first.control;
  dropIfStray(event);
}, {capture: true});
addEventListener('click', dropIfStray, {capture: true});

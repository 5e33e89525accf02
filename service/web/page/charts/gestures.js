// Turns the mouse, fingers and keys on a chart into moves of the time axis. The plain wheel and an
// upright swipe are left to scroll the page.

/**
 * @typedef {object} Moves As those of a TimeAxis.
 * @property {(factor: number, pivot?: number) => void} zoom
 * @property {(share: number) => void} pan
 * @property {() => void} reset
 */

/** What a key or a button does. */
export const STEP = { zoom: 2, pan: 0.25 };
/** A press that moves fewer pixels is a click or a tap. */
const SLOP = 6;
/** The wheel's travel that doubles the span, and the most that one event counts for, in pixels. */
const WHEEL = { doubling: 200, most: 120, line: 30 };

/**
 * @param {HTMLElement} node
 * @param {() => {left: number, width: number}} axis Where the time axis is in the window.
 * @param {Moves} moves
 */
export function listenForGestures(node, axis, moves) {
  /** @type {Map<number, number>} Where each pointer that is down was last taken to be. */
  const pressed = new Map();
  /** @param {number} x */
  const share = (x) => Math.min(1, Math.max(0, (x - axis().left) / axis().width));

  node.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || pressed.size === 2) return;
    pressed.set(event.pointerId, event.clientX);
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener("pointermove", ({ pointerId, clientX }) => {
    const last = pressed.get(pointerId);
    if (last === undefined) return;
    if (!node.classList.contains("dragged") && Math.abs(clientX - last) < SLOP) return;
    node.classList.add("dragged");
    pressed.set(pointerId, clientX);
    const other = [...pressed].find(([id]) => id !== pointerId)?.[1];
    /** @param {number} x */
    const spread = (x) => Math.max(4 * SLOP, Math.abs(x - (other ?? 0)));
    if (other === undefined) moves.pan((last - clientX) / axis().width);
    else moves.zoom(spread(last) / spread(clientX), share(other));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    node.addEventListener(type, ({ pointerId }) => {
      pressed.delete(pointerId);
      if (pressed.size === 0) node.classList.remove("dragged");
    });
  }
  node.addEventListener("dblclick", moves.reset);

  /** @param {WheelEvent} event A touchpad's pinch comes as the wheel with Ctrl. */
  function turn(event) {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL.line;
    if (event.ctrlKey || event.metaKey) {
      const travel = Math.max(-WHEEL.most, Math.min(WHEEL.most, unit * event.deltaY));
      moves.zoom(2 ** (travel / WHEEL.doubling), share(event.clientX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > 2 * Math.abs(event.deltaY)) {
      moves.pan((unit * (event.deltaX || event.deltaY)) / axis().width);
    } else return;
    event.preventDefault();
  }
  node.addEventListener("wheel", turn, { passive: false });

  const keys = new Map([
    ["ArrowLeft", () => moves.pan(-STEP.pan)],
    ["ArrowRight", () => moves.pan(STEP.pan)],
    ["+", () => moves.zoom(1 / STEP.zoom)],
    ["=", () => moves.zoom(1 / STEP.zoom)],
    ["-", () => moves.zoom(STEP.zoom)],
    ["0", moves.reset],
  ]);
  node.addEventListener("keydown", (event) => {
    const move = keys.get(event.key);
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.shiftKey && event.key.startsWith("Arrow")) return; // That moves the cursor.
    event.preventDefault();
    move();
  });
}

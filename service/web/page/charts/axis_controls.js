// The controls of the time axis: its span, its pause, and buttons to zoom and pan.

import { element, setText } from "../common/dom.js";
import { formatDuration } from "../common/format.js";
import { STEP } from "./gestures.js";
import { formatMoment } from "./pointing.js";

const SPANS_S = [10, 30, 60, 300, 900, 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400];
const HINT =
  "Drag to pan; Ctrl + wheel or pinch to zoom. " +
  "On a chart: ← → pan, + − zoom, 0 resets, Shift + ← → read, N and P go from mark to mark.";

/**
 * @param {import("./gestures.js").Moves} moves
 * @param {{setSpan: (span: number) => void, togglePause: () => void}} ask
 */
export function axisControls(moves, ask) {
  const zoomed = element("option", { hidden: true });
  /** @type {HTMLSelectElement} */
  const spans = element(
    "select",
    { onchange: () => ask.setSpan(Number(spans.value)) },
    element("option", { value: 0 }, "Auto"),
    ...SPANS_S.map((seconds) =>
      element("option", { value: seconds * 1000 }, formatDuration(seconds)),
    ),
    zoomed,
  );
  const pause = element("button", { type: "button", class: "pause", onclick: ask.togglePause });
  /** @type {(sign: string, title: string, onclick: () => void) => HTMLElement} */
  const button = (sign, title, onclick) =>
    element("button", { type: "button", title, "aria-label": title, onclick }, sign);
  const steps = element(
    "span",
    { class: "axis-steps", role: "group", "aria-label": "Time axis" },
    button("‹", "Earlier", () => moves.pan(-STEP.pan)),
    button("−", "Zoom out", () => moves.zoom(STEP.zoom)),
    button("+", "Zoom in", () => moves.zoom(1 / STEP.zoom)),
    button("›", "Later", () => moves.pan(STEP.pan)),
  );
  const where = element("p", { class: "muted axis-note" });
  return {
    nodes: [element("label", {}, "Span ", spans), steps, pause],
    where,
    hint: element("p", { class: "muted axis-note", id: "chart-keys" }, HINT),
    /** @param {import("./time_axis.js").TimeAxis} axis */
    show({ span, held }) {
      zoomed.hidden = span === 0 || SPANS_S.includes(span / 1000);
      zoomed.value = zoomed.hidden ? "" : `${span}`;
      setText(zoomed, zoomed.hidden ? "" : formatDuration(span / 1000));
      spans.value = `${span}`;
      setText(pause, held ? "Resume" : "Pause");
      pause.classList.toggle("primary", held !== null);
      const ends = held && [held.from, held.to].map((t) => formatMoment(t, held.to - held.from));
      setText(where, ends ? `Paused: ${ends.join(" to ")}` : "");
    },
  };
}

// The charts' shared time axis, with its span, its pause and the legend.

import { chartGrid } from "./chart_grid.js";
import { element, setText } from "../common/dom.js";
import { formatDuration } from "../common/format.js";
import { EMPTY_RECORD } from "./record.js";
import { patch } from "../common/widgets.js";

/** @typedef {import("../twin/types.js").Info} Info */
/** @typedef {import("../questions/types.js").Outlook} Outlook */

const SPANS_S = [10, 30, 60, 300, 900, 3600, 6 * 3600, 86400, 7 * 86400];
/** The automatic span grows with the twin's past, to this many publish periods, within bounds. */
const AUTO = { periods: 600, shortest: 5000, atLeast: 120000, atMost: 86400000 };
/** With a forecast, the automatic span is this many of its horizons. */
const HORIZONS = 3;

/**
 * @param {Info} info
 * @param {Outlook | null} outlook
 */
function legendKeys(info, outlook) {
  const roles = Object.values(info.signals).map(({ role }) => role);
  const keys = {
    estimate: info.flow ? "Twin" : "Twin ± 2 sd",
    reading: roles.includes("sensor") && "Reading",
    refused: roles.includes("sensor") && !info.flow && "Refused",
    reference: roles.includes("reference") && "Reference",
    dropout: "Dropout",
    event: "Event",
    baseline: outlook && "Do nothing, 5–95%",
    planned: outlook?.planned && "What-if, 5–95%",
    threshold: outlook?.threshold && "Threshold",
  };
  return Object.entries(keys).flatMap(([key, label]) =>
    label ? [element("li", { class: `key-${key}` }, label)] : [],
  );
}

/**
 * @param {Info} info
 * @param {() => void} spanChanged
 * @param {AbortSignal} signal
 */
export function chartPanel(info, spanChanged, signal) {
  const grid = chartGrid(info, signal);
  const spans = element(
    "select",
    { onchange: changeSpan },
    element("option", { value: 0 }, "Auto"),
    ...SPANS_S.map((seconds) =>
      element("option", { value: seconds * 1000 }, formatDuration(seconds)),
    ),
  );
  const pause = element(
    "button",
    { type: "button", class: "pause", onclick: () => setPaused(!paused) },
    "Pause",
  );
  const legend = element(
    "ul",
    { class: "legend", "aria-label": "Legend" },
    ...legendKeys(info, null),
  );
  const longestAuto = Math.min(
    AUTO.atMost,
    Math.max(AUTO.atLeast, AUTO.periods * 1000 * (info.publish || 0)),
  );
  const span = () => Number(spans.value) || longestAuto;
  let [latest, record] = [EMPTY_RECORD, EMPTY_RECORD];
  /** @type {Outlook | null} */
  let outlook = null;
  let paused = false;

  function draw() {
    if (!paused) record = latest;
    const now = record.rows.at(-1)?.time ?? 0;
    const horizon = 1000 * (outlook?.baseline.after.at(-1) ?? 0);
    const ahead = outlook ? Math.max(0, Date.parse(outlook.baseline.time) + horizon - now) : 0;
    const known = Math.max(AUTO.shortest, now - (record.rows[0]?.time ?? 0));
    const past =
      Number(spans.value) ||
      Math.min(known, longestAuto, outlook ? HORIZONS * horizon - ahead : Infinity);
    grid.showScene({ record, outlook, from: now - Math.max(1, past), to: now + ahead });
  }

  /** @param {boolean} value */
  function setPaused(value) {
    paused = value;
    setText(pause, paused ? "Resume" : "Pause");
    pause.classList.toggle("primary", paused);
    draw();
  }

  function changeSpan() {
    setPaused(false);
    spanChanged();
  }

  const toolbar = element(
    "div",
    { class: "toolbar" },
    grid.search,
    element("label", {}, "Span ", spans),
    pause,
  );
  return {
    node: element("div", { class: "stack" }, toolbar, legend, grid.node),
    /** How much of the past the charts need, in ms. */
    span,
    showState: grid.showState,
    /** @param {import("./record.js").TwinRecord} next */
    showRecord(next) {
      latest = next;
      if (!paused) draw();
    },
    /** @param {Outlook | null} next */
    showForecast(next) {
      outlook = next;
      patch(legend, legendKeys(info, outlook));
      setPaused(false);
    },
  };
}

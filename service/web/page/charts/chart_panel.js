// The charts with their toolbar, drawn from the live record or from that of a held range.

import { ApiError } from "../common/api.js";
import { element, setText } from "../common/dom.js";
import { poll } from "../common/poll.js";
import { patch } from "../common/widgets.js";
import { axisControls } from "./axis_controls.js";
import { chartGrid } from "./chart_grid.js";
import { downloadCsv } from "./csv.js";
import { fetchView } from "./feed.js";
import { legendKeys } from "./legend.js";
import { EMPTY_RECORD } from "./record.js";
import { TimeAxis } from "./time_axis.js";

/** Once the axis has been still for this long, its data is fetched and its address written. */
const STILL_MS = 120;
const RETRY_MS = 1000;

/**
 * @param {import("../twin/types.js").Info} info
 * @param {() => void} spanChanged
 * @param {AbortSignal} signal
 */
export function chartPanel(info, spanChanged, signal) {
  const axis = new TimeAxis(info.publish);
  /** @type {import("./gestures.js").Moves} */
  const moves = {
    zoom: (factor, pivot) => move(() => axis.zoom(factor, pivot)),
    pan: (share) => move(() => axis.pan(share)),
    reset: () => choose(() => (axis.pause(false), axis.setSpan(0))),
  };
  const controls = axisControls(moves, {
    setSpan: (span) => choose(() => axis.setSpan(span)),
    togglePause() {
      choose(() => axis.pause(!axis.held));
      if (record.rows.length > 0) fetched = axis.held;
    },
  });
  const grid = chartGrid(info, moves, signal);
  const legend = element("ul", { class: "legend", "aria-label": "Legend" });
  const problem = element("p", { class: "card bad problem", role: "status", hidden: true });
  const problems = { live: "", held: "", download: "" };
  const fetchSoon = poll(fetchHeld, RETRY_MS, signal);
  let [latest, record] = [EMPTY_RECORD, EMPTY_RECORD];
  /** @type {import("./types.js").Range | null} The held range that `record` is right for. */
  let fetched = null;
  /** @type {import("./types.js").Outlook | null} */
  let outlook = null;
  let [timer, frame] = [0, 0];

  function draw() {
    axis.follow(latest, outlook);
    if (!axis.held) record = latest;
    const scene = { record, outlook, ...axis.range };
    patch(legend, legendKeys(info, scene));
    grid.showScene(scene);
    showProblems();
  }

  function showProblems() {
    const lack = problems.live || (axis.held && problems.held) || record.lack;
    setText(problem, problems.download || (lack && `The charts may be incomplete: ${lack}`));
    problem.hidden = problem.textContent === "";
  }

  /** @param {() => void} change One of many in a row, as in a drag. */
  function move(change) {
    if (latest === EMPTY_RECORD) return;
    change();
    axis.follow(latest, outlook);
    controls.show(axis);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => signal.aborted || draw());
    clearTimeout(timer);
    timer = setTimeout(settle, STILL_MS);
  }

  /** @param {() => void} change */
  function choose(change) {
    change();
    if (latest === EMPTY_RECORD) axis.pause(false); // There is no present to hold yet.
    controls.show(axis);
    draw();
    axis.save();
    clearTimeout(timer);
    timer = setTimeout(settle);
  }

  function settle() {
    timer = 0;
    if (signal.aborted) return;
    axis.save();
    fetchSoon();
    spanChanged();
  }

  async function fetchHeld() {
    const wanted = axis.held;
    if (!wanted || wanted === fetched || timer) return;
    try {
      const view = await fetchView(info.id, wanted);
      if (axis.held === wanted) [record, fetched] = [view, wanted];
      problems.held = "";
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      problems.held = error.message;
    }
    if (!signal.aborted) draw();
  }

  async function download() {
    try {
      await downloadCsv(info, grid.shown(), axis.range, outlook);
      problems.download = "";
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      problems.download = `The data could not be downloaded: ${error.message}`;
    }
    showProblems();
  }

  const title = "Download the data in view";
  const save = element("button", { type: "button", title, onclick: download }, "Download CSV");
  const toolbar = element("div", { class: "toolbar" }, grid.search, ...controls.nodes, save);
  const keys = element("div", { class: "chart-keys" }, legend, controls.where);
  controls.show(axis);
  return {
    node: element("div", { class: "stack" }, problem, toolbar, keys, grid.node, controls.hint),
    /** How much of the past the live charts need, in ms. */
    span: () => axis.reach,
    showState: grid.showState,
    /**
     * @param {import("./record.js").TwinRecord} next
     * @param {string} failure Why it is not up to date, or "".
     */
    showRecord(next, failure) {
      [latest, problems.live] = [next, failure];
      axis.follow(latest, outlook);
      if (axis.held) showProblems();
      else draw();
    },
    /** @param {import("./types.js").Outlook | null} next A new one ends a pause, to be seen. */
    showForecast(next) {
      outlook = next;
      if (signal.aborted) return;
      if (next && axis.held) choose(() => axis.pause(false));
      else draw();
    },
  };
}

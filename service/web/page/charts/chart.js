// One variable's card: its present value, and a dygraph that exists only while it is in sight.

import { element, setText } from "../common/dom.js";
import { formatClock, formatEstimate, formatNumber } from "../common/format.js";
import { Graph } from "./graph_library.js";
import { colour, paint } from "./paint.js";
import { plotOf } from "./plot.js";
import { timeTicks, wordTicks } from "./ticks.js";
import { BAND_SDS, valueRange } from "./value_range.js";

/** @typedef {import("../twin/types.js").Info} Info */
/** @typedef {import("./plot.js").Plot} Plot */
/** @typedef {import("dygraphs").dygraphs.Options} Options */

/**
 * @param {Info} info
 * @param {string} name
 * @returns {Options}
 */
function fixedOptions(info, name) {
  const { role, words } = info.variables[name];
  /** @type {import("dygraphs").dygraphs.PerAxisOptions} */
  const ticks = words
    ? { ticker: () => wordTicks(words) }
    : { axisLabelFormatter: (value) => formatNumber(Number(value), 7) };
  const whole = Boolean(info.flow) && /(\.(length|count|failed)|^wip)$/.test(name);
  return {
    labels: ["time", "estimate"],
    customBars: true,
    stepPlot: role === "input" || Boolean(words) || whole,
    strokeWidth: 1.6,
    fillAlpha: 0.2,
    interactionModel: {}, // Leaves a finger free to scroll the page.
    rightGap: 2,
    gridLineWidth: 1,
    axisLineWidth: 1,
    axisLabelFontSize: 11,
    axes: {
      x: { ticker: timeTicks, drawGrid: false },
      y: { pixelsPerLabel: 22, axisLabelWidth: 60, ...ticks },
    },
  };
}

/**
 * The estimate and its band, in dygraphs' form.
 * @param {Plot} plot
 */
function graphData({ estimates }) {
  const rows = estimates.map(({ time, value, sd }) => [
    new Date(time),
    value === null ? [null, null, null] : [value - BAND_SDS * sd, value, value + BAND_SDS * sd],
  ]);
  return /** @type {import("dygraphs").dygraphs.Data} */ (/** @type {unknown} */ (rows));
}

export class Chart {
  #value = element("strong", { "data-value": "" });
  #sd = element("span", { class: "muted" });
  #readout = element("p", { class: "readout", hidden: true });
  #canvas = element("div", { class: "graph" });
  /** @type {InstanceType<typeof Graph> | null} */
  #graph = null;
  #info;
  #name;

  /**
   * @param {Info} info
   * @param {string} name
   */
  constructor(info, name) {
    this.#info = info;
    this.#name = name;
    const { role, unit } = info.variables[name];
    const present = element(
      "p",
      { class: "present" },
      this.#value,
      " ",
      this.#sd,
      " ",
      element("span", { class: "muted" }, unit),
    );
    const kind = element("span", { class: "muted role" }, role === "parameter" ? "learned" : role);
    this.node = element(
      "section",
      { class: "card chart", "data-variable": name },
      element("header", {}, element("h2", {}, name), kind, present),
      element("div", { role: "img", "aria-label": `${name} over time` }, this.#canvas),
      this.#readout,
    );
  }

  /** @param {import("../twin/types.js").State} state */
  showState({ values, sd }) {
    const [value, doubt] = [values?.[this.#name], sd?.[this.#name]];
    this.#value.dataset.value = String(value ?? "");
    setText(this.#value, formatEstimate(value, doubt));
    setText(this.#sd, doubt ? `± ${formatNumber(doubt, 2)}` : "");
  }

  /** @param {import("./plot.js").Scene} scene */
  draw(scene) {
    const plot = plotOf(this.#info, this.#name, scene);
    if (plot.estimates.length === 0) return this.release();
    const { words } = this.#info.variables[this.#name];
    /** @type {Options} */
    const options = {
      dateWindow: [scene.from, scene.to],
      valueRange: words ? [-0.5, words.length - 0.5] : valueRange(plot),
      colors: [colour("estimate")],
      gridLineColor: colour("grid"),
      axisLineColor: colour("border"),
      underlayCallback: (context, area, graph) =>
        paint(
          {
            context,
            area,
            x: (time) => graph.toDomXCoord(time) ?? 0,
            y: (value) => graph.toDomYCoord(value) ?? 0,
          },
          plot,
        ),
      highlightCallback: (_event, _time, _points, row) => this.#read(plot, row, scene),
      unhighlightCallback: () => (this.#readout.hidden = true),
    };
    if (this.#graph) this.#graph.updateOptions({ ...options, file: graphData(plot) });
    else
      this.#graph = new Graph(this.#canvas, graphData(plot), {
        ...fixedOptions(this.#info, this.#name),
        ...options,
      });
    Object.assign(this.node.dataset, {
      dropouts: plot.dropouts.length,
      fans: plot.fans.length,
      readings: plot.readings.length,
    });
  }

  resize() {
    this.#graph?.resize();
  }

  /** Frees the graph. The next `draw` makes another. */
  release() {
    this.#graph?.destroy();
    this.#graph = null;
  }

  /**
   * Spells out the row under the pointer, and any event beside it.
   * @param {Plot} plot
   * @param {number} row
   * @param {import("./plot.js").Scene} scene
   */
  #read({ estimates, events }, row, { from, to }) {
    const { time, value, sd } = estimates[row];
    const word = this.#info.variables[this.#name].words?.[value ?? -1];
    const estimate = formatEstimate(word ?? value, sd) + (sd ? ` ± ${formatNumber(sd, 2)}` : "");
    const near = events.find((event) => Math.abs(event.time - time) < (to - from) / 80);
    setText(
      this.#readout,
      [formatClock(time), estimate, near?.message].filter(Boolean).join(" · "),
    );
    this.#readout.hidden = false;
  }
}

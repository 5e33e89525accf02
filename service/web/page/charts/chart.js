// One variable's card: its present value, and a dygraph that exists only while it is in sight.

import { element, setText } from "../common/dom.js";
import { formatEstimate, formatNumber } from "../common/format.js";
import { listenForGestures } from "./gestures.js";
import { Graph } from "./graph_library.js";
import { colour, paint } from "./paint.js";
import { plotOf } from "./plot.js";
import { Readout } from "./readout.js";
import { timeTicks, wordTicks } from "./ticks.js";
import { BAND_SDS, valueRange } from "./value_range.js";

/** @typedef {import("../twin/types.js").Info} Info */
/** @typedef {import("./plot.js").Plot} Plot */
/** @typedef {import("dygraphs").dygraphs.Options} Options */

/**
 * @param {Plot} plot
 * @returns {Options}
 */
function fixedOptions({ variable: { words }, stepped }) {
  /** @type {import("dygraphs").dygraphs.PerAxisOptions} */
  const ticks = words
    ? { ticker: () => wordTicks(words) }
    : { axisLabelFormatter: (value) => formatNumber(Number(value), 7) };
  return {
    labels: ["time", "estimate"],
    customBars: true,
    stepPlot: stepped,
    strokeWidth: 1.6,
    fillAlpha: 0.2,
    interactionModel: {}, // gestures.js and readout.js do this for all the charts alike.
    drawHighlightPointCallback: () => {},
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
  #onset = element("p", { class: "onset", hidden: true });
  #assumed = element("p", { class: "muted assumed" });
  #canvas = element("div", { class: "graph" });
  /** @type {InstanceType<typeof Graph> | null} */
  #graph = null;
  #frame;
  #readout;
  #info;
  #name;

  /**
   * @param {Info} info
   * @param {string} name
   * @param {import("./gestures.js").Moves} moves
   */
  constructor(info, name, moves) {
    this.#info = info;
    this.#name = name;
    const { role, unit, description } = info.variables[name];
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
    const about =
      description && element("span", { class: "muted about", title: description }, description);
    this.#frame = element("div", {
      class: "graph-frame",
      role: "application",
      tabindex: 0,
      "aria-roledescription": "chart",
      "aria-label": `${name} over time`,
      "aria-describedby": "chart-keys",
    });
    this.#readout = new Readout(this.#frame);
    this.#frame.append(this.#canvas, this.#onset, ...this.#readout.nodes);
    listenForGestures(this.#frame, () => this.#timeAxis(), moves);
    this.node = element(
      "section",
      { class: "card chart", "data-variable": name },
      element("header", {}, element("h2", {}, name), about, kind, present),
      this.#frame,
      this.#assumed,
    );
  }

  /** @param {import("../twin/types.js").State} state */
  showState({ values, sd }) {
    const [value, spread] = [values?.[this.#name], sd?.[this.#name]];
    this.#value.dataset.value = String(value ?? "");
    setText(this.#value, formatEstimate(value, spread));
    setText(this.#sd, spread ? `± ${formatNumber(spread, 2)}` : "");
  }

  /** @param {import("./plot.js").Scene} scene */
  draw(scene) {
    const plot = plotOf(this.#info, this.#name, scene);
    Object.assign(this.node.dataset, {
      dropouts: plot.dropouts.length,
      events: plot.events.length,
      fans: plot.fans.length,
      readings: plot.readings.length,
      from: plot.from,
      to: plot.to,
    });
    const bases = plot.fans.filter(({ basis }) => basis).map((fan) => `${fan.label}: ${fan.basis}`);
    setText(this.#assumed, [...new Set(bases)].join(" · "));
    if (plot.estimates.length === 0) {
      const blank = [plot.fans, plot.events, plot.dropouts, plot.readings].flat().length === 0;
      if (blank) {
        this.release();
        this.#canvas.classList.toggle("no-data", scene.record.now > 0);
        return this.#annotate(plot, null);
      }
      plot.estimates.push({ time: plot.from, value: null, sd: 0 });
    }
    const { words } = plot.variable;
    /** @type {Options} */
    const options = {
      dateWindow: [scene.from, scene.to],
      valueRange: words ? [-0.5, words.length - 0.5] : valueRange(plot),
      colors: [colour("estimate")],
      gridLineColor: colour("grid"),
      axisLineColor: colour("border"),
      underlayCallback: (context, area, graph) => {
        /** @type {import("./paint.js").Scale} */
        const scale = {
          area,
          x: (time) => graph.toDomXCoord(time) ?? 0,
          y: (value) => graph.toDomYCoord(value) ?? 0,
        };
        paint({ context, ...scale }, plot);
        this.#annotate(plot, scale);
      },
    };
    const data = graphData(plot);
    if (this.#graph) this.#graph.updateOptions({ ...options, file: data });
    else this.#graph = new Graph(this.#canvas, data, { ...fixedOptions(plot), ...options });
  }

  resize() {
    this.#graph?.resize();
  }

  /** Frees the graph. The next `draw` makes another. */
  release() {
    this.#canvas.classList.remove("no-data");
    this.#graph?.destroy();
    this.#graph = null;
  }

  #timeAxis() {
    const { left, width } = this.#frame.getBoundingClientRect();
    const area = this.#graph?.getArea();
    return area ? { left: left + area.x, width: area.w } : { left, width };
  }

  /**
   * Places the words that lie on the graph. The diagnosis is named on the first chart and its own.
   * @param {Plot} plot
   * @param {import("./paint.js").Scale | null} scale
   */
  #annotate(plot, scale) {
    this.#readout.update(plot, scale);
    const { onset } = plot;
    this.#onset.hidden = !scale || !onset || !(onset.own || !this.node.previousElementSibling);
    if (!scale || !onset || this.#onset.hidden) return;
    setText(this.#onset, onset.label);
    const { x: left, w: width } = scale.area;
    const last = left + width - this.#onset.offsetWidth;
    const start = Math.max(left, scale.x(onset.time) + 4);
    this.#onset.style.left = `${Math.max(0, Math.min(last, start))}px`;
  }
}

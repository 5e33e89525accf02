// A production line, drawn as a flow of machines and queues.

import { element, setText, svg } from "../common/dom.js";
import { formatDuration } from "../common/format.js";
import { poll } from "../common/poll.js";
import { BOX_HEIGHT, layOut } from "./line_layout.js";
import { bottleneckOf, failedMachines, fetchRecent, isStopped } from "./recent.js";

/** @import { Flow, Info, Panel, State } from "../twin/types.js" */
/** @import { Box, Route } from "./line_layout.js" */
/** @import { Recent } from "./recent.js" */
/** @typedef {{main: string, note: string, fill?: number, status?: string}} Reading */

const STATUSES = ["busy", "idle", "blocked", "failed", "off"];
const RECENT_MS = 1000;
const PADDING = 9;
/** Smaller than this the words are hard to read, so the drawing scrolls instead. */
const LEAST_SCALE = 0.8;

/** @param {unknown} value */
const count = (value) =>
  typeof value === "number"
    ? value.toLocaleString(
        "en",
        value < 1e6 ? { maximumFractionDigits: 0 } : { notation: "compact" },
      )
    : "–";

/**
 * What a box shows.
 * @param {Box} box
 * @param {State["values"]} values
 * @param {Recent | null} recent
 * @returns {Reading}
 */
function readingOf({ name, kind, capacity }, values, recent) {
  /** @param {string} leaf */
  const of = (leaf) => values[`${name}.${leaf}`];
  switch (kind) {
    case "machine": {
      const status = String(of("status") ?? "–");
      const busy = recent?.machines.get(name)?.busy;
      return { main: status, status, note: busy === undefined ? "" : `${count(100 * busy)}% busy` };
    }
    case "queue": {
      const length = of("length");
      if (capacity === undefined) return { main: count(length), note: "waiting" };
      const fill = Math.min(1, Number(length ?? 0) / Math.max(capacity, 1));
      const main = capacity < 100 ? `${count(length)} / ${capacity}` : count(length);
      return { main, note: "", fill, status: fill === 1 ? "full" : "" };
    }
    case "source":
      return {
        main: count(of("count")),
        note: of("lost") ? `${count(of("lost"))} lost` : "entered",
      };
    default:
      return { main: count(of("count")), note: "parts" };
  }
}

/** @param {Box} box */
function drawBox(box) {
  const { name, label, kind, x, y, width, capacity } = box;
  const inner = width - 2 * PADDING;
  /** @type {(style: string, y: number, text?: string) => SVGElement} */
  const words = (style, y, text = "") => svg("text", { class: style, x: width / 2, y }, text);
  const bar = { x: PADDING, y: 49, height: 7, rx: 3.5 };
  const [title, main, note] = [svg("title", {}), words("line-main", 39), words("line-note", 56)];
  const fill = svg("rect", { class: "line-fill", ...bar, width: 0 });
  const mark = svg(
    "g",
    { class: "line-mark" },
    svg("rect", { x: width / 2 - 38, y: -12, width: 76, height: 17, rx: 8.5 }),
    words("", 0.5, "bottleneck"),
  );
  const node = svg(
    "g",
    { class: `line-node line-${kind}`, transform: `translate(${x} ${y})`, role: "img" },
    title,
    svg("rect", { class: "line-box", width, height: BOX_HEIGHT, rx: kind === "machine" ? 6 : 14 }),
    words("line-name", 20, label),
    main,
    note,
    ...(capacity === undefined
      ? []
      : [svg("rect", { class: "line-bar", ...bar, width: inner }), fill]),
  );

  /**
   * @param {State["values"]} values
   * @param {Recent | null} recent
   * @param {boolean} bottleneck
   */
  function update(values, recent, bottleneck) {
    const reading = readingOf(box, values, recent);
    setText(main, reading.main);
    setText(note, reading.note);
    fill.setAttribute("width", String(inner * (reading.fill ?? 0)));
    node.setAttribute("data-status", reading.status ?? "");
    if (node.toggleAttribute("data-bottleneck", bottleneck)) node.append(mark);
    else mark.remove();
    const facts = [reading.main, reading.note, bottleneck && "the bottleneck"].filter(Boolean);
    setText(title, `${name}, a ${kind}: ${facts.join(", ")}`);
  }
  update({}, null, false);
  return { name, node, update };
}

/** @param {Route[]} routes */
function drawRoutes(routes) {
  const size = { viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5 };
  const arrows = ["line-link", "line-failure"].map((id) =>
    svg("marker", { id, orient: "auto", ...size }, svg("path", { d: "M0 0L8 4L0 8z" })),
  );
  const paths = routes.map(({ link, path }) => {
    const style = link.on_failure ? "line-failure" : "line-link";
    return svg("path", { class: style, d: path, "marker-end": `url(#${style})` });
  });
  const chances = routes.flatMap(({ link: { chance }, label }) => {
    if (chance === undefined) return [];
    return svg("text", { class: "line-chance", ...label }, `${+(100 * chance).toPrecision(3)}%`);
  });
  return svg("g", { "aria-hidden": "true" }, ...arrows, ...paths, ...chances);
}

/** @param {Flow} flow */
function drawKey({ links }) {
  const keys = STATUSES.map((status) => element("li", { "data-status": status }, status));
  if (links.some((link) => link.on_failure)) {
    keys.push(element("li", { class: "line-key-failure" }, "where a part goes at a failure"));
  }
  return element("ul", { class: "line-key", "aria-label": "Key" }, ...keys);
}

/**
 * The figures that rest on a stretch of time, after the words that say which.
 * @param {Recent | null} recent
 * @param {string | null} bottleneck
 */
function recentWords(recent, bottleneck) {
  if (!recent) return "";
  const { seconds, hourly } = recent;
  const window = seconds === null ? "Since the start" : `Last ${formatDuration(seconds)}`;
  const limit = bottleneck ? `bottleneck ${bottleneck}` : "no bottleneck";
  return `${window}: ${Number(hourly.toPrecision(3))} parts an hour, ${limit}`;
}

/**
 * @param {Info} info of a twin that has a `flow`
 * @param {import("../frame/link.js").Link} link
 * @param {AbortSignal} signal Aborts when the view is left.
 * @returns {Panel}
 */
export function lineFlow(info, link, signal) {
  const flow = /** @type {Flow} */ (info.flow);
  const { boxes, routes, width, height } = layOut(flow);
  const drawn = boxes.map(drawBox);
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}` },
    drawRoutes(routes),
    ...drawn.map(({ node }) => node),
  );
  drawing.style.minWidth = `${width * LEAST_SCALE}px`;
  drawing.style.maxWidth = `${width * 1.15}px`;
  const halt = element("span", { class: "badge bad", hidden: true });
  const [pace, load] = [element("span", { class: "line-pace" }), element("span")];
  const summary = element("p", { class: "line-summary" }, halt, pace, load);
  const scroller = element(
    "div",
    { class: "line-scroll", tabindex: "0", role: "group", "aria-label": "Flow" },
    drawing,
  );
  /** @type {State | null} */
  let state = null;
  /** @type {Recent | null} */
  let recent = null;

  function show() {
    if (!state) return;
    const { values } = state;
    const bottleneck = recent && bottleneckOf(info, values, recent);
    for (const box of drawn) box.update(values, recent, box.name === bottleneck);
    const lull = recent?.lull ? `No part for at least ${formatDuration(recent.lull)}` : "";
    setText(halt, [isStopped(info, values) && "Stopped", lull].filter(Boolean).join(". "));
    halt.hidden = halt.textContent === "";
    setText(pace, recentWords(recent, bottleneck));
    setText(load, `${count(values.wip)} in progress`);
  }

  async function refresh() {
    recent = state && (await fetchRecent(info, state, link.status?.store === "ok"));
    show();
  }

  const hurry = poll(refresh, RECENT_MS, signal);
  return {
    node: element(
      "section",
      { class: "card line-flow", "aria-label": "The line" },
      element("div", { class: "line-head" }, element("h2", {}, "The line"), summary),
      scroller,
      drawKey(flow),
    ),
    update(latest) {
      const first = !state;
      const known = state ? failedMachines(info, state.values) : [];
      const news = failedMachines(info, latest.values).find((name) => !known.includes(name));
      const box = boxes.find(({ name }) => name === news);
      // On a narrow screen, a machine that has just failed is brought into sight.
      if (box) {
        const middle = ((box.x + box.width / 2) / width) * scroller.scrollWidth;
        scroller.scrollLeft = middle - scroller.clientWidth / 2;
      }
      state = latest;
      show();
      if (first) hurry();
    },
  };
}

// A twin's charts: which variables have one, in what order, and which are in sight to be drawn.

import { readAddress, writeSettings } from "../common/address.js";
import { element, setText } from "../common/dom.js";
import { formatCount } from "../common/format.js";
import { searchBox } from "../common/widgets.js";
import { Chart } from "./chart.js";
import { variableSearch } from "./variable_search.js";

/** @typedef {import("../twin/types.js").Info} Info */

/** How many charts are shown at first, and added by each "Show more". */
const BATCH = 12;
const LINE_TOTALS = ["throughput", "wip", "lead_time"];

/**
 * The variables with the most telling first, and how many of them to show at first.
 * @param {Info} info
 */
function ranking({ variables, signals, flow }) {
  const measured = new Set(
    Object.values(signals)
      .filter(({ role }) => role === "sensor")
      .map(({ variable }) => variable),
  );
  const names = Object.keys(variables);
  const leading = flow
    ? [
        ...LINE_TOTALS.filter((name) => name in variables),
        ...names.filter((name) => name.endsWith(".length")),
      ]
    : [
        ...names.filter((name) => measured.has(name)),
        ...names.filter((name) => variables[name].role === "parameter"),
      ];
  const fieldPointsLast = [...names.filter((name) => !/\.\d+$/.test(name)), ...names];
  return {
    names: [...new Set([...leading, ...fieldPointsLast])],
    atFirst: flow ? Math.min(BATCH, leading.length) : BATCH,
  };
}

/**
 * The variables that a scene is about, which get a chart even beyond those shown at first.
 * @param {import("./plot.js").Scene | null} scene
 */
function called(scene) {
  const planned = scene?.outlook?.plan?.flatMap(({ values }) => Object.keys(values)) ?? [];
  const names = [scene?.outlook?.threshold?.variable, scene?.record.diagnosis?.subject, ...planned];
  return [...new Set(names)].filter((name) => name !== undefined).slice(0, BATCH);
}

/**
 * @param {Info} info
 * @param {import("./gestures.js").Moves} moves
 * @param {AbortSignal} signal Aborts when the charts are no longer needed.
 */
export function chartGrid(info, moves, signal) {
  const { names, atFirst } = ranking(info);
  const grid = element("div", { class: "charts" });
  const find = variableSearch(info, names);
  const firstBatch = () => (search.value.trim() ? BATCH : atFirst);
  const search = searchBox("Find a variable", () => {
    writeSettings({ find: search.value });
    choose(firstBatch());
  });
  search.value = (readAddress().settings.get("find") ?? "").slice(0, search.maxLength);
  const tally = element("span", { class: "muted", role: "status" });
  const more = element(
    "button",
    { type: "button", onclick: () => choose(limit + BATCH) },
    "Show more",
  );
  /** @type {Map<string, Chart>} */
  let charts = new Map();
  /** @type {Set<Element>} */
  const inSight = new Set();
  /** @type {import("./plot.js").Scene | null} */
  let scene = null;
  /** @type {import("../twin/types.js").State | null} */
  let state = null;
  let limit = atFirst;

  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries)
        inSight[isIntersecting ? "add" : "delete"](target);
      draw();
    },
    { rootMargin: "400px" },
  );
  const size = new ResizeObserver(() => charts.forEach((chart) => chart.resize()));

  function draw() {
    for (const chart of charts.values()) {
      if (scene && inSight.has(chart.node)) chart.draw(scene);
      else chart.release();
    }
  }

  /** @param {number} count */
  function choose(count) {
    limit = count;
    const matching = find(search.value);
    const beyond = matching.slice(limit);
    const watched = beyond.filter((name) => name === scene?.outlook?.threshold?.variable);
    const pinned = beyond.filter((name) => called(scene).includes(name) && name !== watched[0]);
    const shown = [...watched, ...matching.slice(0, limit), ...pinned];
    releaseAll();
    charts = new Map(
      shown.map((name) => [name, charts.get(name) ?? new Chart(info, name, moves)]),
    );
    grid.replaceChildren(...[...charts.values()].map((chart) => chart.node));
    for (const chart of charts.values()) {
      sight.observe(chart.node);
      if (state) chart.showState(state);
    }
    more.hidden = shown.length >= matching.length;
    const part = `${formatCount(shown.length)} of ${formatCount(matching.length)} variables`;
    setText(tally, matching.length === 0 ? "No variable matches." : more.hidden ? "" : part);
  }

  function releaseAll() {
    sight.disconnect();
    inSight.clear();
    charts.forEach((chart) => chart.release());
  }

  choose(firstBatch());
  size.observe(grid);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  signal.addEventListener("abort", () => {
    size.disconnect();
    releaseAll();
  });
  return {
    node: element("div", { class: "stack" }, grid, element("div", { class: "more" }, tally, more)),
    search,
    shown: () => [...charts.keys()],
    /** @param {import("../twin/types.js").State} latest */
    showState(latest) {
      state = latest;
      charts.forEach((chart) => chart.showState(latest));
    },
    /** @param {import("./plot.js").Scene} latest */
    showScene(latest) {
      const before = called(scene);
      const missing = called(latest).some((name) => !before.includes(name) && !charts.has(name));
      scene = latest;
      if (missing) choose(limit);
      else draw();
    },
  };
}

// The cards beside a twin's charts: its alarms, signals and events, and what became of its samples.

import { element } from "../common/dom.js";
import { formatClock, formatDuration } from "../common/format.js";
import { badge, countRows, tableCard, tableRow, toneOf } from "../common/widgets.js";
import { machinesOf } from "../line/recent.js";
import { aboutSignal, described } from "./words.js";

const MOST_SIGNALS = 200;
const MOST_EVENTS = 30;
const FATES = [
  "samples",
  "accepted",
  "gated",
  "duplicate",
  "too_late",
  "future",
  "missing",
  "retained",
  "overflow",
];

/** @param {import("../charts/record.js").Mark} mark */
function eventRow({ time, event, message }) {
  const clock = element(
    "time",
    { class: "muted", title: new Date(time).toLocaleString() },
    formatClock(time),
  );
  const head = element(
    "p",
    { class: "event-head" },
    badge(event.replaceAll("_", " "), toneOf(event)),
    clock,
  );
  return element("tr", {}, element("td", {}, head, message));
}

/**
 * @param {string} name
 * @param {import("./types.js").Alarm} alarm
 */
function alarmRow(name, { active, judged, age } = { active: null }) {
  const verdicts = element(
    "span",
    { class: "badges" },
    active === null ? null : badge(active ? "active" : "clear"),
    active === null || judged === false ? badge("unjudged", "warn") : null,
  );
  const since = age === undefined ? "" : formatDuration(age);
  return tableRow(
    name,
    verdicts,
    element("span", { class: "age", title: "Time since a forecast judged it" }, since),
  );
}

/**
 * The troubled come first. A machine's signal is `ok` for having told of a failure, so its row has
 * the machine's own status.
 * @param {import("./types.js").Info} info
 * @param {import("./types.js").State} state
 */
function signalRows(info, state) {
  const machines = new Set(machinesOf(info));
  const rows = Object.entries(state.signals ?? {}).map(([name, { status, age }]) => {
    if (!machines.has(name)) {
      return { name, role: info.signals[name]?.role, status, age, troubled: status !== "ok" };
    }
    const own = String(state.values[`${name}.status`]);
    const troubled = own === "failed" || own === "off";
    const told = status === "waiting" ? "no news" : "running";
    return { name, role: "machine", status: troubled ? own : told, age, troubled };
  });
  return rows
    .sort((a, b) => Number(b.troubled) - Number(a.troubled))
    .slice(0, MOST_SIGNALS)
    .map(({ name, role, status, age }) =>
      tableRow(
        described(name, aboutSignal(info, name).description),
        element("span", { class: "muted" }, role),
        badge(status),
        element("span", { class: "age", title: "Age of its newest sample" }, formatDuration(age)),
      ),
    );
}

/** @param {import("./types.js").Info} info */
export function healthCards(info) {
  const alarms = tableCard("Alarms");
  const signals = tableCard("Signals", "This twin has none.");
  const events = tableCard("Events", "Nothing has happened lately.");
  const samples = tableCard("Samples");
  alarms.node.hidden = info.alarms.length === 0;
  return {
    nodes: [alarms.node, signals.node, events.node, samples.node],
    /** @param {import("./types.js").State} state */
    showState(state) {
      alarms.show(info.alarms.map((name) => alarmRow(name, state.alarms?.[name])));
      signals.show(signalRows(info, state));
    },
    /** @param {import("../charts/feed.js").Feed} feed */
    showFeed({ record, counts }) {
      events.show(record.events.slice(-MOST_EVENTS).reverse().map(eventRow));
      samples.show(countRows(counts, FATES));
    },
  };
}

// The cards beside a twin's charts: its alarms, signals and events, and what became of its samples.

import { element } from "../common/dom.js";
import { formatClock, formatDuration } from "../common/format.js";
import { badge, countRows, tableCard, tableRow, toneOf } from "../common/widgets.js";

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
      const troubledFirst = Object.entries(state.signals ?? {}).sort(
        ([, a], [, b]) => Number(a.status === "ok") - Number(b.status === "ok"),
      );
      signals.show(
        troubledFirst.slice(0, MOST_SIGNALS).map(([name, { status, age }]) => {
          const role = element("span", { class: "muted" }, info.signals[name]?.role);
          return tableRow(
            name,
            role,
            badge(status),
            element(
              "span",
              { class: "age", title: "Age of its newest sample" },
              formatDuration(age),
            ),
          );
        }),
      );
    },
    /** @param {import("../charts/feed.js").Feed} feed */
    showFeed({ record, counts }) {
      events.show(record.events.slice(-MOST_EVENTS).reverse().map(eventRow));
      samples.show(countRows(counts, FATES));
    },
  };
}

// What every answer has: its question, when it was asked, and what it takes for granted.

import { element, setText } from "../common/dom.js";
import { formatClock, formatDuration, formatPercent } from "../common/format.js";
import { reworded } from "./refusals.js";
import { amount, clockAt, listed } from "./words.js";

/** @import { Subject } from "./subject.js" */
/** @import { Answer, Forecast } from "./types.js" */
/** @typedef {import("../twin/types.js").State["values"]} Values */

/** So many held inputs are named, and the rest counted. */
const MOST_NAMED = 6;

/** @type {Record<string, string>} By the word in `assumes`. */
const FUTURES = {
  recent: "goes on like its recent past",
  repeat: "repeats its pattern",
  file: "follows its timetable",
  topic: "follows its latest forecast",
};

/**
 * @param {Subject} subject
 * @param {Forecast} forecast
 * @param {Values} inputs
 */
function assumptions(subject, { assumes, track_record: record }, inputs) {
  const futures = Object.entries(assumes);
  const held = futures.filter(([, word]) => word === "hold").map(([name]) => name);
  const parts = held.slice(0, MOST_NAMED).map((name) => {
    const value = inputs[name] ?? null;
    if (value === null) return `${name} stays as it is`;
    return `${name} stays at ${amount(value, subject.unit(name))}`;
  });
  if (held.length > MOST_NAMED) parts.push(`${held.length - MOST_NAMED} more stay as they are`);
  for (const [name, word] of futures) if (word in FUTURES) parts.push(`${name} ${FUTURES[word]}`);
  if (subject.info.flow) parts.push("machines fail and are repaired as often as the model says");
  if (parts.length === 0) parts.push("nothing else changes");
  const proof =
    record && ` Of ${record.forecasts} earlier forecasts, ${formatPercent(record.coverage)} held.`;
  return `Assumes that, unless changed here, ${listed(parts)}.${proof ?? ""}`;
}

/**
 * A moment, which `age` keeps saying how far off it is.
 * @param {Forecast} forecast
 * @param {number} seconds into it
 */
export const countdown = (forecast, seconds) =>
  element("span", {
    class: "ask-age",
    "aria-live": "off",
    "data-time": Date.parse(forecast.time) + 1000 * seconds,
  });

/**
 * One case's card.
 * @param {"baseline" | "planned"} kind
 * @param {string} title
 * @param {Forecast} forecast
 * @param {import("../common/dom.js").Child[]} children
 */
export function caseCard(kind, title, forecast, ...children) {
  const { diverged, members, divergence = "", warnings = [] } = forecast;
  const broken = `${diverged} of ${members} runs broke down and are left out: ${divergence}`;
  return element(
    "div",
    { class: "ask-case", "data-case": kind },
    element("h3", {}, title),
    ...children,
    ...[...warnings, ...(diverged > 0 ? [broken] : [])].map((text) =>
      element("p", { class: "ask-warning" }, `${reworded(text)}.`),
    ),
  );
}

/**
 * @param {Subject} subject
 * @param {Answer} answer
 * @param {Values} inputs as they were when it was asked for
 */
export function answerView(subject, { question, notes, cards, outlook }, inputs) {
  const { baseline } = outlook;
  const horizon = baseline.after[baseline.after.length - 1];
  const over = `Out of date: it looked no further than ${clockAt(baseline, horizon)}. Ask again.`;
  const stale = element("p", { class: "ask-warning", hidden: true }, over);
  const asked = `Asked at ${formatClock(baseline.time)}, `;
  const node = element(
    "div",
    {},
    element("p", { class: "ask-question" }, question),
    element("p", { class: "ask-hint" }, asked, countdown(baseline, 0)),
    stale,
    ...notes.map((note) => element("p", { class: "ask-note" }, note)),
    ...cards,
    element("p", { class: "ask-hint" }, assumptions(subject, baseline, inputs)),
  );
  return {
    node,
    age() {
      const now = Math.max(subject.now(), Date.parse(baseline.time));
      for (const moment of node.querySelectorAll("[data-time]")) {
        const left = Math.round((Number(moment.getAttribute("data-time")) - now) / 1000);
        const length = formatDuration(Math.abs(left));
        setText(moment, left === 0 ? "just now" : left > 0 ? `in ${length}` : `${length} ago`);
      }
      stale.hidden = now <= Date.parse(baseline.time) + 1000 * horizon;
      node.classList.toggle("ask-stale", !stale.hidden);
    },
  };
}

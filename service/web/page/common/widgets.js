// Small pieces that more than one view shows.

import { element, setText } from "./dom.js";
import { formatCount, formatKey } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

const TONES = {
  good: ["live", "ok", "recovered", "cleared", "repaired"],
  warn: [
    "degraded",
    "predicted",
    "held",
    "stale",
    "dropout",
    "mismatch",
    "diagnosis",
    "clock",
    "overrun",
  ],
  bad: ["faulty", "active", "alarm", "sensor_fault", "reset", "failed"],
};

/**
 * How good the news of a status or an event is, which is also its class and its colour.
 * @param {string} word
 */
export function toneOf(word) {
  return Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "muted";
}

/** @param {string} word */
export function badge(word, tone = toneOf(word)) {
  return element("span", { class: `badge ${tone}` }, word);
}

/**
 * A badge for each alarm that is not known to be clear.
 * @param {string[]} active
 * @param {string[]} unjudged
 */
export function alarmBadges(active, unjudged) {
  return [
    ...active.map((name) => badge(name, "bad")),
    ...unjudged
      .filter((name) => !active.includes(name))
      .map((name) => badge(`${name}: unjudged`, "warn")),
  ];
}

/** @param {string} id */
export function twinAddress(id) {
  return `#/twins/${encodeURIComponent(id)}`;
}

/**
 * Replaces only the children that differ, so that the rest keep their focus and selection.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.tagName === "TR" && child.tagName === "TR") patch(old, [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/**
 * A row whose last cell is a number.
 * @param {Child[]} cells
 */
export function tableRow(...cells) {
  const last = cells.length - 1;
  return element(
    "tr",
    {},
    ...cells.map((cell, index) => element("td", { class: index === last && "number" }, cell)),
  );
}

/**
 * A titled table that says `nothing` while it has no rows.
 * @param {string} title
 */
export function tableCard(title, nothing = "") {
  const body = element("tbody");
  const note = element("p", { class: "muted" });
  const rows = element("div", { class: "rows" }, element("table", { "aria-label": title }, body));
  return {
    node: element("section", { class: "card" }, element("h2", {}, title), rows, note),
    /** @param {HTMLElement[]} children */
    show(children) {
      patch(body, children);
      setText(note, children.length === 0 ? nothing : "");
    },
  };
}

/**
 * @param {import("../twin/types.js").Counts} counts
 * @param {string[]} always The keys that are shown first, and even at 0.
 */
export function countRows(counts, always) {
  const others = Object.keys(counts).filter((key) => counts[key] > 0 && !always.includes(key));
  return [...always, ...others].map((key) =>
    tableRow(formatKey(key), formatCount(counts[key] ?? 0)),
  );
}

/**
 * @param {string} label
 * @param {() => void} oninput
 */
export function searchBox(label, oninput) {
  const placeholder = `${label}  ( / )`;
  return element("input", {
    type: "search",
    "aria-label": label,
    placeholder,
    maxlength: 200,
    oninput,
  });
}

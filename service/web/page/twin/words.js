// Turns of phrase that a twin's cards share.

import { element } from "../common/dom.js";
import { formatClock, formatDuration } from "../common/format.js";

/** @import { Info } from "./types.js" */

const HALF_A_DAY_MS = 12 * 3600 * 1000;

/**
 * A name, with what it stands for if that is known.
 * @param {string} name
 * @param {string | undefined} description
 */
export function described(name, description) {
  const about = description && element("small", { class: "muted" }, " ", description);
  return element("span", { class: "described" }, element("span", {}, name), about || null);
}

/**
 * Such as "10:00:21, 9 s ago". Both times are the twin's, whose clock need not be the reader's.
 * @param {number} time
 * @param {number} now
 */
export function when(time, now) {
  const clock = now - time < HALF_A_DAY_MS ? formatClock(time) : new Date(time).toLocaleString();
  return `${clock}, ${formatDuration(Math.max(0, Math.round((now - time) / 1000)))} ago`;
}

/**
 * The unit in which a signal is sent, and its description.
 * @param {Info} info
 * @param {string} name
 */
export function aboutSignal({ signals, variables }, name) {
  const variable = variables[signals[name]?.variable];
  return { unit: signals[name]?.unit ?? variable?.unit ?? "", description: variable?.description };
}

// Times and amounts as the answers say them.

import { formatClock, formatNumber } from "../common/format.js";

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];

/**
 * Three digits, in the largest unit that the time holds twice, or exactly once.
 * @param {number} seconds
 */
export function span(seconds) {
  const fitting = UNITS.find(([, length]) => seconds >= 2 * length || seconds === length);
  const [unit, size] = fitting ?? ["s", 1];
  return `${Number((seconds / size).toPrecision(3))}\u00a0${unit}`;
}

/**
 * The reader's clock at some seconds into a forecast. It has the date unless that is today's, and
 * seconds where they matter. It is rounded down, so that no advice comes late.
 * @param {import("./types.js").Forecast} forecast
 * @param {number} seconds
 */
export function clockAt({ time, after }, seconds) {
  const long = after[after.length - 1] >= 2 * 3600 && (seconds === 0 || seconds >= 600);
  const date = new Date(Date.parse(time) + Math.round(1000 * seconds));
  const clock = formatClock(date.getTime()).slice(0, long ? "00:00".length : undefined);
  if (date.toDateString() === new Date(time).toDateString()) return clock;
  const year = seconds > 300 * 86400 ? "numeric" : undefined;
  const day = date.toLocaleDateString("en-GB", { day: "numeric", month: "short", year });
  return `${clock} on ${day}`;
}

/**
 * @param {import("../twin/types.js").Value | undefined} value
 * @param {string} unit
 */
export function amount(value, unit, digits = 4) {
  const number = formatNumber(value, digits);
  return unit && typeof value === "number" ? `${number}\u00a0${unit}` : number;
}

/** Enough to give back any number that was typed. */
export const AS_TYPED = 12;

/** @param {string[]} items */
export const listed = (items, type = /** @type {Intl.ListFormatType} */ ("conjunction")) =>
  new Intl.ListFormat("en-GB", { type }).format(items);

/**
 * With a capital and a full stop.
 * @param {string} text
 */
export const sentence = (text) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

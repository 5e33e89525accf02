// The latest diagnosis as a mark on a chart: since when, what changed, and by how much.

import { formatNumber } from "../common/format.js";

/**
 * @typedef {object} Onset
 * @property {number} time
 * @property {number} full When the change had its whole size: later than `time` for a ramp.
 * @property {number} judged The time of the last reading that was weighed.
 * @property {string} label
 * @property {string} message
 * @property {boolean} own Whether it is about this chart's variable, or a signal of that.
 * @property {[number, number] | null} levels Before and after, if they are this variable's.
 */

/** A cause that is less likely than this is labelled with its chance. */
const CLEAR = 0.9;

/**
 * @param {import("../twin/types.js").Info} info
 * @param {string} name The chart's variable.
 * @param {import("./types.js").Diagnosis | null} diagnosis
 * @returns {Onset | null} Null too if the likeliest cause is `unknown`, which has no onset.
 */
export function onsetOf(info, name, diagnosis) {
  const cause = diagnosis?.causes?.[0];
  if (!diagnosis || !cause?.since) return null;
  const { from = 0, to = 0, probability } = cause;
  const fault = info.faults?.[cause.name];
  const parameter = fault ? (fault.parameter ?? "") : cause.name;
  const signal = fault?.signal ?? /^(.+)\.(offset|gain)$/.exec(cause.name)?.[1] ?? "";
  const unit = (info.variables[parameter] ?? info.settable[parameter])?.unit;
  const what = fault ? `${cause.name}: ${parameter || `${signal}.${fault.kind}`}` : cause.name;
  const percent = Math.round((100 * (to - from)) / Math.abs(from));
  const label = [
    `${what} ${formatNumber(from, 3)} → ${formatNumber(to, 3)}`,
    unit ? ` ${unit}` : "",
    Number.isFinite(percent) && percent ? ` (${percent > 0 ? "+" : "−"}${Math.abs(percent)}%)` : "",
    probability < CLEAR ? `, ${Math.round(100 * probability)}% likely` : "",
  ].join("");
  const time = Date.parse(cause.since);
  return {
    time,
    full: time + 1000 * (cause.over ?? 0),
    judged: Date.parse(diagnosis.time),
    label,
    message: diagnosis.message,
    own: parameter === name || info.signals[signal]?.variable === name,
    levels: parameter === name ? [from, to] : null,
  };
}

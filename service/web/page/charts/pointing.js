// Puts into words what lies under the pointer on a chart.

import { formatClock, formatDuration, formatEstimate, formatKey } from "../common/format.js";
import { formatNumber } from "../common/format.js";
import { placeOf } from "./paint.js";

/** @typedef {import("./plot.js").Plot} Plot */
/** @typedef {import("./paint.js").Scale} Scale */
/** @typedef {{x: number, y: number}} Spot In the graph's pixels. */

/** How near the pointer must be to a mark, in pixels. */
const REACH = 8;
/** Events that are closer together than this many pixels cannot be pointed at singly. */
const SAME_PLACE = 2;
const MOST_EVENTS = 4;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} distance
 */
function nearest(items, distance, reach = REACH) {
  /** @type {T | undefined} */
  let best;
  for (const item of items) {
    if (distance(item) <= reach) [best, reach] = [item, distance(item)];
  }
  return best;
}

/**
 * With its date unless that is today's, and with milliseconds on a short axis.
 * @param {number} time
 * @param {number} span
 */
export function formatMoment(time, span) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? "" : `${date.toLocaleDateString("en", { month: "short", day: "numeric" })}, `;
  return day + formatClock(time) + (span < 60000 ? date.toISOString().slice(-5, -1) : "");
}

/**
 * @param {Plot} plot
 * @param {number} time
 */
function estimateAt({ estimates, stepped, variable, now }, time) {
  if (time > now || !(time >= estimates[0]?.time)) return "";
  const row = stepped
    ? estimates.filter((one) => one.time <= time).at(-1)
    : nearest(estimates, (one) => Math.abs(one.time - time), Infinity);
  if (!row || row.value === null) return "";
  const doubt = row.sd ? ` ± ${formatNumber(row.sd, 2)}` : "";
  const value = formatEstimate(variable.words?.[row.value] ?? row.value, row.sd);
  return `${value}${doubt} ${variable.unit ?? ""}`.trim();
}

/**
 * @param {Plot} plot
 * @param {import("./record.js").Reading} reading
 */
function readingLines(plot, { time, signal, value, refused }) {
  const said = `${signal} read ${formatNumber(value, 6)} ${plot.variable.unit ?? ""}`.trim();
  if (!refused) return [said];
  const fault = plot.notices
    .filter((one) => one.subject === signal && one.time <= time)
    .filter(({ event }) => event === "sensor_fault" || event === "recovered")
    .at(-1);
  const why =
    fault?.event === "sensor_fault" ? fault.message : "too far from what the twin expected";
  return [`Refused: ${said}`, `Why: ${why}`];
}

/**
 * @param {Plot} plot
 * @param {number} time
 */
function fanLines({ fans, variable }, time) {
  return fans.flatMap(({ label, basis, points }) => {
    if (time < points[0].time || time > points[points.length - 1].time) return [];
    const index = points.filter((point) => point.time <= time).length - 1;
    const [before, after] = [points[index], points[index + 1] ?? points[index]];
    const share = (time - before.time) / (after.time - before.time) || 0;
    const [low, value, high] = /** @type {const} */ (["low", "value", "high"]).map((key) =>
      formatNumber(before[key] + share * (after[key] - before[key])),
    );
    const median = `${label}: ${value} ${variable.unit ?? ""}`.trim();
    return [[median, low !== high && `5–95%: ${low} to ${high}`, basis].filter(Boolean).join(", ")];
  });
}

/**
 * @param {Plot} plot
 * @param {number} time
 */
function dropoutLines({ dropouts, now }, time) {
  return dropouts
    .filter(({ from, to }) => from <= time && time <= Math.min(to, now))
    .sort((a, b) => Number(b.own) - Number(a.own))
    .slice(0, MOST_EVENTS)
    .map(({ signal, from, to }) => {
      const length = formatDuration((Math.min(to, now) - from) / 1000);
      return `Dropout: nothing from ${signal} for ${length}${to === Infinity ? " so far" : ""}`;
    });
}

/**
 * The events in the nearest place that has any, and the diagnosis if its onset is there.
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {number} x
 */
function marksNear({ events, onset }, scale, x, reach = REACH) {
  const marks = events.map(({ time, event, subject, message }) => ({
    time,
    text: `${formatKey(event)}${message.includes(subject) ? "" : ` (${subject})`}: ${message}`,
  }));
  if (onset) marks.unshift({ time: onset.time, text: `Diagnosed onset: ${onset.label}` });
  const found = nearest(marks, ({ time }) => Math.abs(scale.x(time) - x), reach);
  if (!found) return null;
  /** @param {{time: number}} mark */
  const apart = ({ time }) => Math.abs(scale.x(time) - scale.x(found.time));
  const here = marks.filter((mark) => apart(mark) < SAME_PLACE).sort((a, b) => apart(a) - apart(b));
  const lines = here.slice(0, MOST_EVENTS).map(({ text }) => text);
  if (here.length > MOST_EVENTS) lines.push(`and ${here.length - MOST_EVENTS} more; zoom in`);
  return { time: found.time, lines };
}

/**
 * The time that is meant, which is a mark's if one is near, and a line for each thing there.
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {Spot} spot
 */
export function pointAt(plot, scale, { x, y }) {
  /** @param {import("./record.js").Reading} reading */
  const distance = (reading) => {
    const [across, down] = placeOf(scale, reading);
    return Math.hypot(across - x, down - y);
  };
  const refused = nearest(
    plot.readings.filter((reading) => reading.refused),
    distance,
  );
  const marks = refused
    ? marksNear(plot, scale, scale.x(refused.time), SAME_PLACE)
    : marksNear(plot, scale, x);
  const reading =
    refused ?? (marks ? undefined : nearest([plot.readings, ...plot.references].flat(), distance));
  const { from, to } = plot;
  const time =
    reading?.time ?? marks?.time ?? from + ((x - scale.area.x) / scale.area.w) * (to - from);
  const estimate = estimateAt(plot, time);
  const lines = [
    ...(reading ? readingLines(plot, reading) : []),
    ...(marks?.lines ?? []),
    ...(estimate ? [`Twin: ${estimate}`] : []),
    ...fanLines(plot, time),
    ...dropoutLines(plot, time),
  ];
  return { time, lines };
}

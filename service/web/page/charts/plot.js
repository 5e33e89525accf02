// Picks what one variable's chart shows out of a record and an outlook.

import { fansOf } from "./futures.js";
import { onsetOf } from "./onset.js";
import { cutAtSeams } from "./seams.js";

/** @typedef {import("./record.js").Reading} Reading */
/** @typedef {{time: number, value: number | null, sd: number}} Estimate A word is its index. */

/**
 * @typedef {object} Scene What all charts share.
 * @property {import("./record.js").TwinRecord} record
 * @property {import("./types.js").Outlook | null} outlook
 * @property {number} from
 * @property {number} to
 */

/** @typedef {ReturnType<typeof plotOf>} Plot */

/**
 * The points in a range, and the nearest on either side, so that their line reaches the axes.
 * @template {{time: number}} Point
 * @param {Point[]} points
 * @param {import("./types.js").Range} range
 */
function across(points, { from, to }) {
  return points.filter(
    ({ time }, index) =>
      (points[index + 1]?.time ?? time) >= from && (points[index - 1]?.time ?? time) <= to,
  );
}

/**
 * One signal's readings, cut at its dropouts so that no line is drawn across them.
 * @param {Reading[]} readings
 * @param {import("./record.js").Dropout[]} dropouts
 */
function unbroken(readings, dropouts) {
  const cuts = dropouts
    .filter(({ signal }) => signal === readings[0]?.signal)
    .map(({ from, to }) => (from + to) / 2)
    .sort((a, b) => a - b);
  return [-Infinity, ...cuts].map((start, index) =>
    readings.filter(({ time }) => time > start && time <= (cuts[index] ?? Infinity)),
  );
}

/**
 * @param {import("../twin/types.js").Info} info
 * @param {string} name
 * @param {Scene} scene
 */
export function plotOf(info, name, { record, outlook, from, to }) {
  const variable = info.variables[name];
  const { role, words, wrap } = variable;
  const range = { from, to };
  /** @param {{time: number}} point */
  const inView = ({ time }) => time >= from && time <= to;
  const signals = Object.keys(info.signals).filter(
    (signal) => info.signals[signal].variable === name,
  );
  /** @param {string} kind */
  const readingsAs = (kind) =>
    signals
      .filter((signal) => info.signals[signal].role === kind)
      .map((signal) => record.readings.filter((reading) => reading.signal === signal));
  /** @type {Estimate[]} */
  const estimates = across(record.rows, range).map(({ time, values, sd }) => {
    const value = values[name] ?? null;
    return {
      time,
      value: typeof value === "string" ? (words?.indexOf(value) ?? null) : value,
      sd: sd[name] ?? 0,
    };
  });
  const onset = onsetOf(info, name, record.diagnosis);
  const whole = Boolean(info.flow) && /(\.(length|count|failed)|^wip)$/.test(name);
  return {
    ...range,
    variable,
    stepped: role === "input" || Boolean(words) || whole,
    // A row with no value breaks the line between two pieces.
    estimates: cutAtSeams(estimates, wrap).flatMap((piece, index) =>
      index === 0 ? piece : [{ ...piece[0], value: null }, ...piece],
    ),
    readings: readingsAs("sensor").flat().filter(inView),
    references: readingsAs("reference")
      .flatMap((readings) => unbroken(across(readings, range), record.dropouts))
      .flatMap((readings) => cutAtSeams(readings, wrap)),
    fans: fansOf(outlook, name, variable)
      .map((fan) => ({ ...fan, points: across(fan.points, range) }))
      .filter(({ points }) => points.length > 0),
    onset: onset && onset.time <= to && onset.judged >= from ? onset : null,
    threshold: outlook?.threshold?.variable === name ? outlook.threshold.value : null,
    dropouts: record.dropouts
      .filter((dropout) => dropout.to > from && dropout.from < to)
      .map((dropout) => ({ ...dropout, own: signals.includes(dropout.signal) })),
    events: record.events.filter(
      (mark) => inView(mark) && mark.event !== "dropout" && mark.event !== "recovered",
    ),
    /** All events, to explain what is drawn. */
    notices: record.events,
    now: record.now,
  };
}

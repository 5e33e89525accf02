// Picks what one variable's chart shows out of a record and an outlook.

import { cutAtSeams, upward } from "./seams.js";

/** @typedef {import("./record.js").Reading} Reading */
/** @typedef {{time: number, value: number | null, sd: number}} Estimate A word is its index. */
/** @typedef {{time: number, low: number, value: number, high: number}} FanPoint */

/**
 * @typedef {object} Scene What all charts share.
 * @property {import("./record.js").TwinRecord} record
 * @property {import("../questions/types.js").Outlook | null} outlook
 * @property {number} from
 * @property {number} to
 */

/** @typedef {ReturnType<typeof plotOf>} Plot */

/**
 * @param {import("../questions/types.js").Forecast | null | undefined} forecast
 * @param {string} name
 * @param {import("./seams.js").Turn | undefined} wrap
 * @returns {FanPoint[][]} Its pieces. There are several only where an angle goes round.
 */
function fanOf(forecast, name, wrap) {
  const fan = forecast?.values[name];
  if (!forecast || !fan?.p50) return [];
  const start = Date.parse(forecast.time);
  const points = forecast.after.flatMap((after, index) => {
    const [low, value, high] = [fan.p05[index], fan.p50[index], fan.p95[index]];
    return low === null || value === null || high === null
      ? []
      : [
          {
            time: start + after * 1000,
            value,
            below: upward(low, value, wrap),
            above: upward(value, high, wrap),
          },
        ];
  });
  return cutAtSeams(points, wrap).map((piece) =>
    piece.map(({ time, value, below, above }) => ({
      time,
      low: value - below,
      value,
      high: value + above,
    })),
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
    .map(({ from }) => from);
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
  const { words, wrap } = info.variables[name];
  const signals = Object.keys(info.signals).filter(
    (signal) => info.signals[signal].variable === name,
  );
  /** @param {string} role */
  const readingsAs = (role) =>
    signals
      .filter((signal) => info.signals[signal].role === role)
      .map((signal) =>
        record.readings.filter((reading) => reading.signal === signal && reading.time >= from),
      );
  const first = Math.max(0, record.rows.findIndex((row) => row.time >= from) - 1);
  /** @type {Estimate[]} */
  const estimates = record.rows.slice(first).map(({ time, values, sd }) => {
    const value = values[name] ?? null;
    return {
      time,
      value: typeof value === "string" ? (words?.indexOf(value) ?? null) : value,
      sd: sd[name] ?? 0,
    };
  });
  const fans = /** @type {const} */ (["baseline", "planned"]).flatMap((kind) =>
    fanOf(outlook?.[kind], name, wrap).map((points) => ({ kind, points })),
  );
  return {
    // A row with no value breaks the line between two pieces.
    estimates: cutAtSeams(estimates, wrap).flatMap((piece, index) =>
      index === 0 ? piece : [{ ...piece[0], value: null }, ...piece],
    ),
    readings: readingsAs("sensor").flat(),
    references: readingsAs("reference")
      .flatMap((readings) => unbroken(readings, record.dropouts))
      .flatMap((readings) => cutAtSeams(readings, wrap)),
    fans: fans.filter(({ points }) => !words && points.some(({ time }) => time >= from)),
    threshold: outlook?.threshold?.variable === name ? outlook.threshold.value : null,
    dropouts: record.dropouts
      .filter((dropout) => dropout.to > from && dropout.from < to)
      .map((dropout) => ({ ...dropout, own: signals.includes(dropout.signal) })),
    events: record.events.filter(
      ({ time, event }) => time >= from && event !== "dropout" && event !== "recovered",
    ),
    now: record.rows.at(-1)?.time ?? to,
  };
}

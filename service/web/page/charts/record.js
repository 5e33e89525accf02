// A twin's past as the charts use it, with times in milliseconds. A record is never changed, so
// that a paused chart can simply keep the one it has.

/** @typedef {import("../twin/types.js").Value} Value */
/**
 * @typedef {{time: number, values: Record<string, Value>,
 *   sd: Record<string, number | null>}} Row
 */
/** @typedef {{time: number, signal: string, value: number, refused: boolean}} Reading */
/** @typedef {{time: number, event: string, subject: string, message: string}} Mark */
/**
 * `to` is Infinity while it lasts.
 * @typedef {{signal: string, from: number, to: number}} Dropout
 */

/**
 * @typedef {object} TwinRecord
 * @property {Row[]} rows Oldest first, as are the events and each signal's readings.
 * @property {Reading[]} readings
 * @property {Mark[]} events
 * @property {Dropout[]} dropouts
 */

const MOST_EVENTS = 200;

/** @type {TwinRecord} */
export const EMPTY_RECORD = { rows: [], readings: [], events: [], dropouts: [] };

/**
 * @param {import("./types.js").History} history
 * @returns {Row[]}
 */
export function rowsOf({ time, values, sd }) {
  /** @type {<T>(columns: Record<string, T[]>, index: number) => Record<string, T>} */
  const across = (columns, index) =>
    Object.fromEntries(Object.keys(columns).map((name) => [name, columns[name][index]]));
  return time.map((stamp, index) => ({
    time: Date.parse(stamp),
    values: across(values, index),
    sd: across(sd, index),
  }));
}

/** @param {import("./types.js").ChartReply} reply */
function readingsOf(reply) {
  return Object.entries(reply.readings).flatMap(([signal, columns]) =>
    columns.value.flatMap((value, index) =>
      typeof value === "number"
        ? [
            {
              time: Date.parse(columns.time[index]),
              signal,
              value,
              refused: columns.refused[index],
            },
          ]
        : [],
    ),
  );
}

/**
 * The record with all from `since` on replaced by the reply, and with no points before `oldest`.
 * @param {TwinRecord} record
 * @param {import("./types.js").ChartReply} reply
 * @param {number} since
 * @param {number} oldest
 * @returns {TwinRecord}
 */
export function withTail(record, reply, since, oldest) {
  /** @param {{time: number}} point */
  const stays = ({ time }) => time >= oldest && time < since;
  const events = reply.events.map((event) => ({ ...event, time: Date.parse(event.time) }));
  // Of what has settled since, the daemon has only the published rows. Ours are finer,
  // and corrected.
  const settled = reply.settled ? Date.parse(reply.settled) : since;
  const kept = record.rows.filter(({ time }) => time >= oldest && time < Math.max(since, settled));
  const last = kept.at(-1)?.time ?? -Infinity;
  return {
    rows: [...kept, ...rowsOf(reply).filter(({ time }) => time > last)],
    readings: [...record.readings.filter(stays), ...readingsOf(reply)],
    events: [...record.events.filter(({ time }) => time < since), ...events]
      .sort((a, b) => a.time - b.time)
      .slice(-MOST_EVENTS),
    dropouts: reply.dropouts.map(({ signal, from, to }) => ({
      signal,
      from: Date.parse(from),
      to: to ? Date.parse(to) : Infinity,
    })),
  };
}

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
 * @property {import("./types.js").Diagnosis | null} diagnosis The latest.
 * @property {number} now The twin's present.
 * @property {number} settled Where its rollback window begins.
 * @property {number} remembered What happened before this is known only to the store.
 * @property {number} slot The width of the slots in which the newest rows were thinned.
 * @property {boolean} thinned
 * @property {string} lack What is missing, in a sentence, or "".
 */

/** Events from before the span that are kept for their list. */
const EARLIER_EVENTS = 50;
/** The store and the daemon's memory may differ by this much on the time of one event, in ms. */
const CLOCK_PLAY = 1000;

/** @type {TwinRecord} */
export const EMPTY_RECORD = {
  rows: [],
  readings: [],
  events: [],
  dropouts: [],
  diagnosis: null,
  now: 0,
  settled: 0,
  remembered: 0,
  slot: 1,
  thinned: false,
  lack: "",
};

/**
 * @param {import("./types.js").ChartReply} reply
 * @returns {TwinRecord}
 */
export function recordOf(reply) {
  /** @type {<T>(columns: Record<string, T[]>, index: number) => Record<string, T>} */
  const across = (columns, index) =>
    Object.fromEntries(Object.keys(columns).map((name) => [name, columns[name][index]]));
  const crowded = reply.events_left_out > 0 ? "there are too many events to show; zoom in" : "";
  return {
    rows: reply.time.map((stamp, index) => ({
      time: Date.parse(stamp),
      values: across(reply.values, index),
      sd: across(reply.sd, index),
    })),
    readings: Object.entries(reply.readings).flatMap(([signal, { time, value, refused }]) =>
      value.flatMap((one, index) =>
        typeof one === "number"
          ? [{ time: Date.parse(time[index]), signal, value: one, refused: refused[index] }]
          : [],
      ),
    ),
    events: reply.events.map((event) => ({ ...event, time: Date.parse(event.time) })),
    dropouts: reply.dropouts.map(({ signal, from, to }) => ({
      signal,
      from: Date.parse(from),
      to: to ? Date.parse(to) : Infinity,
    })),
    diagnosis: reply.diagnosis,
    now: Date.parse(reply.now),
    settled: Date.parse(reply.settled),
    remembered: Date.parse(reply.remembered),
    slot: Math.round(1000 * reply.slot),
    thinned: reply.thinned,
    lack: reply.warning ?? crowded,
  };
}

/**
 * From when a record may still change. It is the edge of a slot, whose two rows go together.
 * @param {TwinRecord} record
 */
export function unsettledFrom({ settled, slot }) {
  return Math.floor(settled / slot) * slot;
}

/**
 * The record with all from `since` on replaced by `tail`, which is from the daemon's memory alone,
 * and with no points before `oldest`.
 * @param {TwinRecord} record
 * @param {TwinRecord} tail
 * @param {number} since
 * @param {number} oldest
 * @returns {TwinRecord}
 */
export function withTail(record, tail, since, oldest) {
  // Of what has settled since, the daemon may have only the published rows. Ours are finer.
  const settled = Math.ceil(tail.settled / record.slot) * record.slot;
  const cut = Math.max(since, Math.min(settled, record.now));
  const rows = [
    ...record.rows.filter(({ time }) => time < cut),
    ...tail.rows.filter(({ time }) => time >= cut),
  ];
  /** @param {Mark} old */
  const retold = (old) =>
    tail.events.some(
      ({ time, message }) => message === old.message && Math.abs(time - old.time) < CLOCK_PLAY,
    );
  const events = record.events
    .filter((old) => old.time < since || (old.time < tail.remembered && !retold(old)))
    .concat(tail.events)
    .sort((a, b) => a.time - b.time);
  /** @param {Dropout} old */
  const stays = ({ signal, from, to }) =>
    to >= oldest &&
    (to < since || to <= tail.remembered) &&
    !tail.dropouts.some((one) => one.signal === signal && one.from < to && from < one.to);
  /** @type {<T extends {time: number}>(items: T[], spare: number) => T[]} */
  const recent = (items, spare) =>
    items.slice(Math.max(0, items.filter(({ time }) => time < oldest).length - spare));
  return {
    ...tail,
    rows: recent(rows, 1),
    readings: [
      ...record.readings.filter(({ time }) => time >= oldest && time < since),
      ...tail.readings,
    ],
    events: recent(events, EARLIER_EVENTS),
    dropouts: [...record.dropouts.filter(stays), ...tail.dropouts],
    thinned: record.thinned || tail.thinned,
    lack: record.lack || tail.lack,
  };
}

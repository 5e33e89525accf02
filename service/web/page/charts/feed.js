// Keeps a twin's record up to date: its whole span once, and then only what may still change.

import { get, twinPath } from "../common/api.js";
import { EMPTY_RECORD, recordOf, unsettledFrom, withTail } from "./record.js";

/** @typedef {import("./types.js").Range} Range */

const POINTS = 800;
const FEWEST_POINTS = 10;
/** Each tail adds to the record, so past one of these the span is fetched afresh. */
const MOST = { tails: 600, rows: 5 * POINTS, events: 6000 };
/** Of the span, kept beyond its ends so that lines reach the axes. */
const MARGIN = 0.05;
/** Rows are no further apart than about this many ms, or this share of their age. */
const WIDEST_GAP = { ms: 120000, ofAge: 0.1 };

/** @param {number} time */
const stamp = (time) => new Date(Math.max(0, time)).toISOString();

/**
 * @param {string} id
 * @param {Record<string, string>} query
 * @returns {Promise<import("./types.js").ChartReply>}
 */
function getChart(id, query) {
  return get(twinPath(id, `chart?${new URLSearchParams(query)}`));
}

/**
 * The record of just this range, as finely as `points` allow.
 * @param {string} id
 * @param {Range} range
 * @param {number} points
 */
export async function fetchRange(id, { from, to }, points, margin = 0) {
  const [since, until] = [stamp(from - margin), stamp(to + margin)];
  return recordOf(await getChart(id, { since, until, points: `${points}` }));
}

/**
 * A record to draw this range from, with the rows on either side where they are far apart.
 * @param {string} id
 * @param {Range} range
 */
export async function fetchView(id, range) {
  const margin = MARGIN * (range.to - range.from);
  const record = await fetchRange(id, range, POINTS, margin);
  const first = record.rows[0]?.time ?? range.from + 1;
  const last = record.rows.at(-1)?.time ?? range.from;
  const gap = Math.max(WIDEST_GAP.ms, WIDEST_GAP.ofAge * (record.now - range.to));
  if (gap <= margin || (first <= range.from && last >= Math.min(range.to, record.now)))
    return record;
  const { rows } = await fetchRange(id, range, POINTS, gap);
  const before = rows.filter(({ time }) => time < first).slice(-1);
  const after = rows.filter(({ time }) => time > last).slice(0, 1);
  return { ...record, rows: [...before, ...record.rows, ...after] };
}

export class Feed {
  record = EMPTY_RECORD;
  /** @type {import("../twin/types.js").Counts} */
  counts = {};
  #span = 0;
  #tails = 0;
  #id;

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
  }

  /** The twin's latest, as on its retained topic, or null. */
  get diagnosis() {
    return this.record.diagnosis;
  }

  /** Has the next `advance` start afresh, as it must after a break in the connection. */
  reset() {
    this.#span = 0;
  }

  /** @param {number} span How far back to keep, in ms. */
  async advance(span) {
    const { rows, events } = this.record;
    const grown =
      ++this.#tails > MOST.tails || rows.length > MOST.rows || events.length > MOST.events;
    const afresh = span !== this.#span || rows.length === 0 || grown;
    this.#span = span;
    const reach = Math.ceil(span * (1 + MARGIN));
    try {
      await (afresh ? this.#loadAll(reach) : this.#loadTail(reach));
    } catch (error) {
      this.reset();
      throw error;
    }
  }

  /** @param {number} reach */
  async #loadAll(reach) {
    // By its length, as the twin's present need not be ours.
    const reply = await getChart(this.#id, { span: `${reach}ms`, points: `${POINTS}` });
    this.record = recordOf(reply);
    this.counts = reply.counts;
    this.#tails = 0;
  }

  /** @param {number} reach */
  async #loadTail(reach) {
    const { now, rows, remembered } = this.record;
    const since = Math.max(now - reach, unsettledFrom(this.record));
    const share = Math.min(1, (now - since) / Math.max(1, now - rows[0].time));
    const points = `${Math.max(FEWEST_POINTS, Math.ceil(POINTS * share))}`;
    const reply = await getChart(this.#id, { since: stamp(since), points, store: "0" });
    const tail = recordOf(reply);
    const restarted = Math.abs(tail.remembered - remembered) > 1000;
    if (restarted) return this.#loadAll(reach);
    this.record = withTail(this.record, tail, since, tail.now - reach);
    this.counts = reply.counts;
  }
}

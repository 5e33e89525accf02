// Keeps a twin's record up to date: its whole span once, and then only what may still change.

import { get, twinPath } from "../common/api.js";
import { EMPTY_RECORD, rowsOf, withTail } from "./record.js";

/** @typedef {import("./types.js").ChartReply} ChartReply */

const POINTS = 500;
const FEWEST_POINTS = 10;
const MOST_STORED_VALUES = 100000;
/** Each tail adds rows, so after this many the span is fetched afresh, evenly thinned. */
const MOST_TAILS = 600;
/** Of the span, kept beyond its left end so that lines reach the axis. */
const MARGIN = 0.05;

export class Feed {
  record = EMPTY_RECORD;
  /** @type {import("../twin/types.js").Counts} */
  counts = {};
  #settled = -Infinity;
  #span = 0;
  #stored = false;
  #tails = 0;
  #info;

  /** @param {import("../twin/types.js").Info} info */
  constructor(info) {
    this.#info = info;
  }

  /** Has the next `advance` start afresh, as it must after a break in the connection. */
  reset() {
    this.#span = 0;
  }

  /**
   * @param {number} span How far back to keep, in ms.
   * @param {boolean} stored Whether the daemon has a store to ask for what it does not remember.
   */
  async advance(span, stored) {
    const afresh = span !== this.#span || stored !== this.#stored || ++this.#tails > MOST_TAILS;
    this.#span = span;
    try {
      await (afresh ? this.#loadAll(span, stored) : this.#loadTail(span));
    } catch (error) {
      this.reset();
      throw error;
    }
  }

  /**
   * @param {number} span
   * @param {boolean} stored
   */
  async #loadAll(span, stored) {
    // The first reply has all the events and the twin's own present, which need not be ours.
    /** @type {ChartReply} */
    const all = await get(twinPath(this.#info.id, `chart?points=${POINTS}`));
    this.record = EMPTY_RECORD;
    this.#take(all, -Infinity, -Infinity);
    this.#tails = 0;
    this.#stored = stored;
    if (this.record.rows.length === 0) return;
    const [oldest, first] = [this.#oldest(span), this.record.rows[0].time];
    if (first < oldest) {
      this.record = { ...this.record, rows: this.record.rows.filter((row) => row.time <= oldest) };
      await this.#loadSince(oldest, oldest, POINTS);
    } else if (stored) {
      await this.#loadStored(oldest, first, span);
    }
  }

  /** @param {number} span */
  async #loadTail(span) {
    if (this.record.rows.length === 0) return this.#loadAll(span, this.#stored);
    const oldest = this.#oldest(span);
    const since = Math.max(oldest, Math.min(this.#settled, this.#now()));
    const share = (this.#now() - since) / Math.max(1, this.#now() - this.record.rows[0].time);
    await this.#loadSince(
      since,
      oldest,
      Math.max(FEWEST_POINTS, Math.ceil(POINTS * Math.min(1, share))),
    );
  }

  /**
   * @param {number} since
   * @param {number} oldest
   * @param {number} points
   */
  async #loadSince(since, oldest, points) {
    const leaf = `chart?since=${new Date(since).toISOString()}&points=${points}`;
    this.#take(await get(twinPath(this.#info.id, leaf)), since, oldest);
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} span
   */
  async #loadStored(from, to, span) {
    const rows = Math.min(POINTS, MOST_STORED_VALUES / Object.keys(this.#info.variables).length);
    const [start, end] = [from, to].map((time) => new Date(time).toISOString());
    const leaf = `history?from=${start}&to=${end}&step=${Math.ceil(span / rows)}ms`;
    const older = rowsOf(await get(twinPath(this.#info.id, leaf))).filter((row) => row.time < to);
    const first = older.findIndex((row) =>
      Object.values(row.values).some((value) => value !== null),
    );
    if (first >= 0)
      this.record = { ...this.record, rows: [...older.slice(first), ...this.record.rows] };
  }

  /**
   * @param {ChartReply} reply
   * @param {number} since
   * @param {number} oldest
   */
  #take(reply, since, oldest) {
    this.record = withTail(this.record, reply, since, oldest);
    this.counts = reply.counts;
    this.#settled = reply.settled ? Date.parse(reply.settled) : -Infinity;
  }

  #now() {
    return this.record.rows[this.record.rows.length - 1].time;
  }

  /** @param {number} span */
  #oldest(span) {
    return Math.max(0, Math.floor(this.#now() - span * (1 + MARGIN)));
  }
}

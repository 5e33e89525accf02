// The stretch of time that all charts show: it follows the present or is held, and is kept in the
// address.

import { readAddress, writeSettings } from "../common/address.js";

/** @typedef {import("./types.js").Range} Range */

const DAY = 86400000;
const [NARROWEST, WIDEST] = [100, 366 * DAY];
/** The automatic span grows with the twin's past, to this many publish periods, within bounds. */
const AUTO = { periods: 600, shortest: 5000, atLeast: 120000, atMost: DAY };
/** With a forecast, the automatic span is this many of its horizons. */
const HORIZONS = 3;

/** @param {number} width */
const bounded = (width) => Math.round(Math.min(WIDEST, Math.max(NARROWEST, width)));

export class TimeAxis {
  /** In ms, or 0 for the automatic one. */
  span = 0;
  /** @type {Range | null} Null while it follows the present. */
  held = null;
  /** @type {Range} What it shows while it follows. */
  #live = { from: 0, to: 1 };
  #now = 0;
  #longestAuto;

  /** @param {number} publish The twin's period, in seconds. */
  constructor(publish) {
    this.#longestAuto = Math.min(
      AUTO.atMost,
      Math.max(AUTO.atLeast, AUTO.periods * 1000 * (publish || 0)),
    );
    const { settings } = readAddress();
    const seconds = Number(settings.get("span"));
    if (seconds > 0) this.span = bounded(1000 * seconds);
    const [from, to] = ["from", "to"].map((key) => Date.parse(settings.get(key) ?? ""));
    if (from >= 0 && to > from) this.held = { from: Math.max(0, to - bounded(to - from)), to };
  }

  /** How much of the past it needs to follow the present, in ms. */
  get reach() {
    return this.span || this.#longestAuto;
  }

  get range() {
    return this.held ?? this.#live;
  }

  /**
   * @param {import("./record.js").TwinRecord} record The latest.
   * @param {import("./types.js").Outlook | null} outlook
   */
  follow({ now, rows }, outlook) {
    const horizon = 1000 * (outlook?.baseline.after.at(-1) ?? 0);
    const ahead = outlook ? Math.max(0, Date.parse(outlook.baseline.time) + horizon - now) : 0;
    const known = Math.max(AUTO.shortest, now - (rows[0]?.time ?? now));
    const past =
      this.span ||
      Math.min(known, this.#longestAuto, outlook ? HORIZONS * horizon - ahead : Infinity);
    this.#now = now;
    this.#live = { from: now - Math.max(1, past), to: now + ahead };
  }

  /** @param {boolean} paused */
  pause(paused) {
    this.held = paused ? this.range : null;
  }

  /** @param {number} span While it is held, the right end stays where it is. */
  setSpan(span) {
    this.span = span;
    if (!this.held) return;
    const { to } = this.held;
    this.held = { from: Math.max(0, Math.min(to, this.#now) - this.reach), to };
  }

  /**
   * @param {number} factor Of the width: under 1 zooms in.
   * @param {number} [pivot] The share of the width that stays put, which holds the axis. Without
   *   it that is the middle, or the present while that is followed.
   */
  zoom(factor, pivot) {
    const { from, to } = this.range;
    if (!this.held && pivot === undefined) {
      this.span = bounded(factor * (this.#now - from));
      return;
    }
    this.span = bounded(factor * (to - from));
    this.#hold(to + (1 - (pivot ?? 0.5)) * (this.span - (to - from)), this.span);
  }

  /** @param {number} share Of the width: above 0 is later. */
  pan(share) {
    const { from, to } = this.range;
    if (this.held || share < 0) this.#hold(to + share * (to - from), to - from);
  }

  /** Writes it into the address. */
  save() {
    /** @param {number | undefined} time */
    const stamp = (time) => (time === undefined ? "" : new Date(time).toISOString());
    const span = this.span ? `${this.span / 1000}` : "";
    writeSettings({ span, from: stamp(this.held?.from), to: stamp(this.held?.to) });
  }

  /**
   * @param {number} end
   * @param {number} width
   */
  #hold(end, width) {
    const to = Math.round(Math.max(width, Math.min(end, this.#live.to)));
    this.held = { from: to - width, to };
  }
}

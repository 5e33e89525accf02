// The page's one stream from the daemon, which also tells whether the daemon is still there.

import { addressOf, get, signedOut } from "../common/api.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {Record<string, (payload: any) => void>} Listeners */

const STATUS_ONLY = "api/stream?only=status";
const LONGEST_SILENCE_MS = 5000;
const RETRY_MS = 1000;

export class Link {
  /** @type {Status | null} The latest that was heard. */
  status = null;
  /** @type {EventSource | null} */
  #source = null;
  /** @type {Listeners} */
  #listeners = {};
  #path = STATUS_ONLY;
  #timer = 0;
  #report;

  /** @param {(status: Status | null) => void} report Gets each status; null for a lost daemon. */
  constructor(report) {
    this.#report = report;
    // A browser has six connections to a host for all its tabs, so a hidden one gives its own up.
    document.addEventListener("visibilitychange", () => this.#open());
    signedOut.addEventListener("abort", () => {
      this.#close();
      report(null);
    });
  }

  /**
   * Listens to this stream in place of the last, and opens it again whenever it breaks.
   * @param {Listeners} listeners By the name of the event.
   */
  follow(listeners = {}, path = STATUS_ONLY) {
    this.#listeners = listeners;
    this.#path = path;
    this.#open();
  }

  #close() {
    this.#source?.close();
    this.#source = null;
    clearTimeout(this.#timer);
  }

  #open() {
    this.#close();
    if (document.hidden || signedOut.aborted) return;
    const source = new EventSource(addressOf(this.#path));
    this.#source = source;
    for (const [name, listener] of Object.entries(this.#listeners)) {
      source.addEventListener(name, (event) => listener(JSON.parse(event.data)));
    }
    source.addEventListener("status", (event) => {
      this.#hear(JSON.parse(event.data));
      this.#awaitStatus();
    });
    source.addEventListener("error", () => this.#retry(source));
    this.#awaitStatus();
  }

  /** @param {Status} status */
  #hear(status) {
    this.status = status;
    this.#report(status);
  }

  #awaitStatus() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#report(null);
      this.#open();
    }, LONGEST_SILENCE_MS);
  }

  /**
   * A stream also fails when its twin is gone, so the daemon is asked before it is called lost.
   * @param {EventSource} source
   */
  async #retry(source) {
    source.close();
    const status = await get("api/status").catch(() => null);
    if (source !== this.#source) return;
    if (status) this.#hear(status);
    else this.#report(null);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#open(), RETRY_MS);
  }
}

// A twin's present state, at a pace that suits a reader however often the twin publishes.

import { get, twinPath } from "../common/api.js";
import { poll } from "../common/poll.js";

/** @import { State } from "./types.js" */

const SHOW_MS = 200;
/** Ages and statuses go out of date between states, so after this long without one it is asked. */
const LONGEST_WAIT_MS = 1500;

/**
 * @param {string} id
 * @param {(state: State) => void} show
 * @param {AbortSignal} signal
 * @returns {(state: State) => void} To be given each state that is published.
 */
export function followState(id, show, signal) {
  /** @type {State | null} The newest that is not shown yet. */
  let fresh = null;
  let latest = performance.now();

  async function advance() {
    if (!fresh && performance.now() - latest < LONGEST_WAIT_MS) return;
    const asked = fresh ? null : await get(twinPath(id, "state")).catch(() => null);
    const state = fresh ?? asked;
    fresh = null;
    latest = performance.now();
    if (state && !signal.aborted) show(state);
  }

  poll(advance, SHOW_MS, signal);
  return (state) => (fresh = state);
}

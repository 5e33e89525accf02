// Repeated requests that never overlap, so that replies cannot pile up or overtake each other.

import { signedOut } from "./api.js";

/** A slow run is followed by a pause this many times as long, which spares a busy daemon. */
const REST = 3;
const LONGEST_REST_MS = 10000;

/**
 * Runs `task` now, and again `pause` ms after each run, while the page is in sight.
 * @param {() => Promise<void>} task Deals with its own failures.
 * @param {number} pause
 * @param {AbortSignal} signal Ends it, as does a token that is turned down.
 * @returns {() => void} Brings the next run forward.
 */
export function poll(task, pause, signal) {
  let timer = 0;
  let running = false;
  let hurried = false;

  async function run() {
    hurried = running;
    if (running || signal.aborted || signedOut.aborted) return;
    clearTimeout(timer);
    running = true;
    const start = performance.now();
    try {
      if (!document.hidden) await task();
    } finally {
      running = false;
      const rest = Math.min(LONGEST_REST_MS, REST * (performance.now() - start));
      timer = setTimeout(run, hurried ? 0 : Math.max(pause, rest));
    }
  }

  timer = setTimeout(run);
  return run;
}

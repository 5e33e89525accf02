// The Horizon field, whose default suits the twin's pace.

import { get, twinPath } from "../common/api.js";
import { FieldError, read, textBox } from "./fields.js";
import { readDuration, readWhen } from "./typed_time.js";

/** @import { Subject } from "./subject.js" */

const ROUND = "30s 1min 2min 5min 10min 30min 1h 2h 6h 12h 24h 2d 7d 30d".split(" ");
/** A default horizon holds about this many readings, or parts of a line. */
const BEATS = 100;
/** Where readings are looked for, in seconds back. A fast signal is thinned in a long past. */
const PASTS = [60, 3600, 30 * 86400];
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 300_000;
/** The daemon's limit on a reply, over the four numbers that it has for each variable and time. */
const MOST_POINTS = 125_000;

/**
 * The usual seconds between the readings of the busiest signal, or between a line's parts. Null
 * while there have been too few.
 * @param {Subject} subject
 */
async function beatOf(subject) {
  const { id, flow, settable } = subject.info;
  if (flow) {
    const ending = (/** @type {string} */ end) =>
      Object.keys(settable).find((name) => name.endsWith(end));
    const name = ending(".every") ?? ending(".cycle");
    return name ? subject.setting(name) : null;
  }
  for (const past of PASTS) {
    const since = new Date(subject.now() - 1000 * past).toISOString();
    const chart = await get(twinPath(id, `chart?since=${since}`)).catch(() => null);
    if (!chart) break;
    /** @type {{time: (string | number)[]}[]} */
    const signals = Object.values(chart.readings);
    const [busiest] = signals.sort((a, b) => b.time.length - a.time.length);
    const times = (busiest?.time ?? []).map((time) => new Date(time).getTime() / 1000);
    const gaps = times.slice(1).map((time, i) => time - times[i]);
    if (gaps.length >= 2) return gaps.sort((a, b) => a - b)[gaps.length >> 1];
  }
  return null;
}

/** @param {number} seconds */
const roundHorizon = (seconds) =>
  ROUND.find((text) => readDuration(text) >= 0.95 * seconds) ?? ROUND[ROUND.length - 1];

/**
 * The default horizon as text, once the twin's pace is known. It never comes if that never is.
 * @param {Subject} subject
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export function suitedHorizon(subject, signal) {
  return new Promise((resolve) => {
    /** @param {number} pause */
    async function look(pause) {
      if (signal.aborted) return;
      const idle = !subject.state || subject.state.status === "waiting" || document.hidden;
      const beat = idle ? null : await beatOf(subject);
      if (idle) setTimeout(look, FIRST_RETRY_MS / 4, pause);
      else if (beat === null) setTimeout(look, pause, Math.min(2 * pause, LAST_RETRY_MS));
      else resolve(roundHorizon(Math.max(BEATS * beat, 30 * subject.info.publish)));
    }
    look(FIRST_RETRY_MS);
  });
}

/**
 * @param {Subject} subject
 * @param {Promise<string>} suited
 */
export function horizonField(subject, suited) {
  const { flow, publish, variables } = subject.info;
  const control = textBox();
  control.value = flow ? "10min" : roundHorizon(30 * publish);
  let untouched = true;
  control.addEventListener("focus", () => (untouched = false));
  suited.then((text) => untouched && (control.value = text));
  return {
    control,
    /** In seconds. */
    read() {
      untouched = false;
      const { seconds } = read(control, (text) => readWhen(text, subject.now()));
      if (seconds < 1e-3) throw new FieldError(control, "Give a time above 0.");
      return seconds;
    },
    /**
     * Lengthens it, and says so.
     * @param {number} seconds
     * @param {string} why
     */
    grow(seconds, why) {
      const grain = seconds > 600 ? 60 : 1;
      const whole = Math.ceil(seconds / grain) * grain;
      const minutes = Math.floor(whole / 60);
      const parts = { h: Math.floor(minutes / 60), min: minutes % 60, s: whole % 60 };
      control.value = Object.entries(parts)
        .flatMap(([unit, count]) => (count > 0 ? `${count}${unit}` : []))
        .join(" ");
      return `The horizon was lengthened to ${control.value}, to take in ${why}.`;
    },
    /**
     * The keys that both cases share. With one seed, they differ by the plan alone. A model with
     * very many variables gets fewer times.
     * @param {number} seconds
     */
    keys(seconds) {
      const steps = Math.floor(MOST_POINTS / Object.keys(variables).length) - 2;
      const step = steps < 100 ? seconds / Math.max(1, steps) : undefined;
      return { horizon: seconds, step, seed: 1 };
    },
  };
}

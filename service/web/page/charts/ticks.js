// The ticks of a chart's axes, where dygraphs' own would not do. It reads their labels as markup.

import { formatClock } from "../common/format.js";

const MOST_WORDS = 8;
const PIXELS_PER_TIME = 66;
const [MINUTE, DAY] = [60000, 86400000];
const STEPS_MS = [
  ...[0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 20, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
];

/**
 * Each word at its index, escaped.
 * @param {string[]} words
 */
export function wordTicks(words) {
  const stride = Math.ceil(words.length / MOST_WORDS);
  const serializer = new XMLSerializer();
  return words.flatMap((word, v) =>
    v % stride ? [] : [{ v, label: serializer.serializeToString(new Text(word)) }],
  );
}

/**
 * Round local times, as many as fit. Midnight is labelled with its date.
 * @param {number} from In ms.
 * @param {number} to
 * @param {number} pixels
 */
export function timeTicks(from, to, pixels) {
  const room = to - from < 10000 ? 1.3 * PIXELS_PER_TIME : PIXELS_PER_TIME; // For the decimals.
  const least = (to - from) * (room / Math.max(1, pixels));
  const step = STEPS_MS.find((length) => length >= least) ?? Math.ceil(least / DAY) * DAY;
  const offset = new Date(to).getTimezoneOffset() * MINUTE;
  const ticks = [];
  for (let local = Math.ceil((from - offset) / step) * step; local + offset <= to; local += step) {
    const v = local + offset;
    const decimals = step < 1000 ? new Date(v).toISOString().slice(-5, step < 100 ? -2 : -3) : "";
    const clock =
      step < MINUTE ? formatClock(v) + decimals : formatClock(v).slice(0, "00:00".length);
    ticks.push({
      v,
      label:
        local % DAY
          ? clock
          : new Date(v).toLocaleDateString("en", { month: "short", day: "numeric" }),
    });
  }
  return ticks;
}

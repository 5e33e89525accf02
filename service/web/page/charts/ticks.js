// The ticks of a chart's axes, where dygraphs' own would not do. It reads their labels as markup.

import { formatClock } from "../common/format.js";

const MOST_WORDS = 8;
const PIXELS_PER_TIME = 66;
const [MINUTE, DAY] = [60, 86400];
const STEPS_S = [
  1,
  2,
  5,
  10,
  15,
  20,
  30,
  MINUTE,
  120,
  300,
  600,
  900,
  1800,
  3600,
  7200,
  10800,
  21600,
  43200,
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
  const least = ((to - from) / 1000) * (PIXELS_PER_TIME / Math.max(1, pixels));
  const step = STEPS_S.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY) * DAY;
  const offset = new Date(to).getTimezoneOffset() * MINUTE;
  const ticks = [];
  for (
    let local = Math.ceil((from / 1000 - offset) / step) * step;
    local + offset <= to / 1000;
    local += step
  ) {
    const v = (local + offset) * 1000;
    const clock = step < MINUTE ? formatClock(v) : formatClock(v).slice(0, "00:00".length);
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

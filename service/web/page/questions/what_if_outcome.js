// What one forecast found, in plain words.

import { element } from "../common/dom.js";

/** @import { Forecast } from "./types.js" */

const TITLES = { baseline: "If nothing changes", planned: "With the changes" };

/**
 * Three digits, in the largest unit that the time holds twice.
 * @param {number} seconds
 */
function span(seconds) {
  /** @type {[string, number][]} */
  const units = [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
  ];
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Number((seconds / size).toPrecision(3))}\u00a0${unit}`;
}

/**
 * Only all runs make 100%, and only none make 0%.
 * @param {number} share above 0
 */
const percent = (share) => `${share === 1 ? 100 : Math.min(99, Math.round(100 * share) || 1)}%`;

/**
 * A headline, and the sentence under it.
 * @param {Forecast} forecast
 * @param {string} [condition]
 */
function verdict({ after, members, diverged, watch }, condition) {
  const horizon = span(after[after.length - 1]);
  if (!condition) return [`${horizon} ahead`, "Give a threshold to learn when it is reached."];
  const { probability, p05, p50, p95 } = watch.goal;
  if (probability === null) {
    const why = diverged < members ? "The twin has had no reading to start from." : null;
    return ["Not known", why ?? "No run came to its end."];
  }
  if (probability === 0) {
    const runs = members - diverged;
    return [`Not within ${horizon}`, `None of ${runs} runs has ${condition}.`];
  }
  if (p95 === 0) return ["Already there", `${condition} holds from the start.`];

  const chance = `${percent(probability)} chance of ${condition} within ${horizon}.`;
  if (p05 === null) return [`Unlikely within ${horizon}`, chance];
  if (p50 === null) return [`Possible within ${horizon}`, `${chance} Seldom before ${span(p05)}.`];
  const range =
    p95 === null
      ? `Seldom before ${span(p05)}, but it may take longer than the horizon.`
      : span(p05) === span(p95)
        ? "Nine runs in ten agree on the time."
        : `Nine runs in ten take from ${span(p05)} to ${span(p95)}.`;
  return [`In about ${span(p50)}`, `${chance} ${range}`];
}

/**
 * @param {keyof typeof TITLES} kind
 * @param {Forecast} forecast
 * @param {string} [condition] what its watch `goal` says
 */
export function outcomeCard(kind, forecast, condition) {
  const [headline, detail] = verdict(forecast, condition);
  const { diverged, members, divergence } = forecast;
  const warning = `${diverged} of ${members} runs broke down and are left out: ${divergence}`;
  return element(
    "div",
    { class: "what-if-outcome", "data-case": kind },
    element("h3", {}, TITLES[kind]),
    element("strong", {}, headline),
    element("p", {}, detail),
    diverged > 0 ? element("p", { class: "what-if-error" }, warning) : "",
  );
}

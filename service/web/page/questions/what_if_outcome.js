// What one forecast found, in plain words.

import { element } from "../common/dom.js";
import { formatPercent } from "../common/format.js";
import { caseCard, countdown } from "./answer.js";
import { amount, clockAt } from "./words.js";

/** @import { Subject } from "./subject.js" */
/** @import { Forecast } from "./types.js" */
/** @typedef {{headline: string, detail: string, moment?: number}} Verdict */

const TITLES = { baseline: "If nothing changes", planned: "With the changes" };

/**
 * Where a variable ends up.
 * @param {Forecast} forecast
 * @param {string} name
 * @param {string} unit
 * @returns {Verdict}
 */
function ending(forecast, name, unit) {
  const end = clockAt(forecast, forecast.after[forecast.after.length - 1]);
  const { p05, p50, p95 } = forecast.values[name] ?? {};
  const [low, usual, high] = [p05, p50, p95].map((values) => amount(values?.at(-1), unit));
  if (typeof p50?.at(-1) !== "number")
    return { headline: `Drawn up to ${end}`, detail: "Give a threshold to learn when it is met." };
  const spread = low === high ? "" : ` Nine runs in ten end from ${low} to ${high}.`;
  return { headline: `About ${usual}`, detail: `That is ${name} at ${end}.${spread}` };
}

/**
 * When a condition is first met.
 * @param {Forecast} forecast
 * @param {string} condition
 * @returns {Verdict}
 */
function crossing(forecast, condition) {
  const { after, members, diverged, watch } = forecast;
  const at = (/** @type {number} */ seconds) => clockAt(forecast, seconds);
  const end = at(after[after.length - 1]);
  const { probability, p05, p50, p95 } = watch.goal;
  if (probability === null) {
    const why = diverged < members ? "The twin has had no reading to start from." : null;
    return { headline: "Not known", detail: why ?? "No run came to its end." };
  }
  if (probability === 0) {
    const detail = `None of ${members - diverged} runs has ${condition}.`;
    return { headline: `Not by ${end}`, detail };
  }
  if (p95 === 0)
    return { headline: `Already so at ${at(0)}`, detail: `It has ${condition} from the start.` };

  const chance = `${formatPercent(probability)} chance of ${condition} by ${end}.`;
  if (p05 === null) return { headline: `Unlikely by ${end}`, detail: chance };
  if (p50 === null)
    return { headline: `Possible by ${end}`, detail: `${chance} Seldom before ${at(p05)}.` };
  const range =
    p95 === null
      ? `Seldom before ${at(p05)}, but it may take longer than the horizon.`
      : at(p05) === at(p95)
        ? "Nine runs in ten agree on the time."
        : `Nine runs in ten get there from ${at(p05)} to ${at(p95)}.`;
  return { headline: `At about ${at(p50)}`, detail: `${chance} ${range}`, moment: p50 };
}

/**
 * @param {keyof typeof TITLES} kind
 * @param {Forecast} forecast
 * @param {Subject} subject
 * @param {string | undefined} condition what its watch `goal` says, if it has one
 * @param {string} variable what is of interest otherwise
 */
export function outcomeCard(kind, forecast, subject, condition, variable) {
  const { headline, detail, moment } = condition
    ? crossing(forecast, condition)
    : ending(forecast, variable, subject.unit(variable));
  return caseCard(
    kind,
    TITLES[kind],
    forecast,
    element("strong", {}, headline),
    " ",
    moment !== undefined && countdown(forecast, moment),
    element("p", {}, detail),
  );
}

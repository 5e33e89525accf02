// An advised plan, in plain words.

import { element } from "../common/dom.js";
import { formatPercent } from "../common/format.js";
import { caseCard, countdown } from "./answer.js";
import { amount, clockAt, listed } from "./words.js";

/** @import { Aim, Choice } from "./advice_fields.js" */
/** @import { Requirement } from "./advice_form.js" */
/** @import { Subject } from "./subject.js" */
/** @import { Advice, Forecast } from "./types.js" */

/** A chosen value lies close to a limit, so it is not rounded as far as others. */
const DIGITS = 5;

/**
 * Such as "T at least 21 degC from 07:00 to 09:00".
 * @param {Requirement} requirement
 * @param {Forecast} forecast
 */
function required({ words, from, to }, forecast) {
  const [start, end] = [from, to].map(({ at, seconds }) =>
    clockAt(forecast, at ? (Date.parse(at) - Date.parse(forecast.time)) / 1000 : seconds),
  );
  return `${words} ${start === end ? `at ${end}` : `from ${start} to ${end}`}`;
}

/**
 * @param {Choice[]} choices
 * @param {Requirement[]} requirements
 * @param {Aim} aim
 * @param {Forecast} forecast
 */
export function adviceQuestion(choices, requirements, aim, forecast) {
  const ends = requirements.map((requirement) => required(requirement, forecast));
  const end = clockAt(forecast, forecast.after[forecast.after.length - 1]);
  if (aim) ends.push(`the ${aim.key === "minimize" ? "least" : "most"} ${aim.name} at ${end}`);
  return `Choose ${listed(choices.map(({ words }) => words))}, so as to have ${listed(ends)}.`;
}

/**
 * Each step that changes something, at its time.
 * @param {Subject} subject
 * @param {Advice} advice
 */
function planSteps(subject, { plan, forecast }) {
  const before = new Map();
  const horizon = forecast.after[forecast.after.length - 1];
  return plan.flatMap(({ after, values }) => {
    const changes = Object.entries(values).flatMap(([name, value]) => {
      const said = amount(value, subject.unit(name), DIGITS);
      if (before.get(name) === said) return [];
      before.set(name, said);
      return `${name} to ${said}`;
    });
    if (changes.length === 0) return [];
    const clock = clockAt(forecast, after);
    if (after >= horizon)
      return element("li", {}, `There is no need to set ${listed(changes)} before ${clock}.`);
    const text = `, set ${listed(changes)} `;
    return element("li", {}, element("b", {}, `At ${clock}`), text, countdown(forecast, after));
  });
}

/**
 * @param {Subject} subject
 * @param {Advice} advice
 * @param {Forecast} baseline
 * @param {string} name
 */
function outcomeOfAim(subject, { objective }, baseline, name) {
  /** @param {number | null | undefined} value */
  const said = (value) => amount(value, subject.unit(name));
  const [low, high] = [said(objective?.p05), said(objective?.p95)];
  const spread = low === high ? "" : ` (nine runs in ten: ${low} to ${high})`;
  const otherwise = baseline.values[name]?.mean.at(-1);
  const against = typeof otherwise === "number" ? `; ${said(otherwise)} if nothing changes` : "";
  return `${name} ends at about ${said(objective?.mean)}${spread}${against}.`;
}

/**
 * @param {Subject} subject
 * @param {Advice} advice
 * @param {Forecast} baseline
 * @param {Requirement[]} requirements
 * @param {Aim} aim
 */
export function adviceCard(subject, advice, baseline, requirements, aim) {
  const { feasible, forecast } = advice;
  const chances = requirements.map((requirement) => {
    const { probability } = advice.require[requirement.key];
    const asked = `you asked for ${Number((100 * requirement.probability).toPrecision(6))}%`;
    const chance = formatPercent(probability);
    const text = `${chance} chance of ${required(requirement, forecast)}; ${asked}.`;
    return element("p", { class: probability < requirement.probability && "ask-warning" }, text);
  });
  const warnings = (forecast.warnings ?? []).map((text) => {
    const early = requirements.find(({ key }) => text.startsWith(`'${key}' is false`));
    return early ? `It does not have ${early.words} at the start. Give a later “From”` : text;
  });
  return caseCard(
    "planned",
    "Advised plan",
    { ...forecast, warnings },
    element("strong", {}, feasible ? "Do this" : "No plan was found that will do"),
    !feasible && element("p", {}, "This is the nearest miss. Allow more, or ask for less."),
    element("ol", { class: "ask-plan", tabindex: 0 }, ...planSteps(subject, advice)),
    ...chances,
    aim && element("p", {}, outcomeOfAim(subject, advice, baseline, aim.name)),
  );
}

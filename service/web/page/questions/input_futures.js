// Gives an answer's forecasts the values of the inputs, so that the charts can draw them too.

/** @import { State } from "../twin/types.js" */
/** @import { Answer, Forecast, Outlook, Step } from "./types.js" */

/**
 * An input has its own future, or is held, until the plan first sets it.
 * @param {Forecast} forecast
 * @param {State["values"]} inputs as they were at its start
 * @param {Step[]} plan in time order
 * @returns {Forecast}
 */
function withInputs(forecast, inputs, plan) {
  const values = { ...forecast.values };
  for (const [name, held] of Object.entries(inputs)) {
    const steps = plan.filter((step) => Object.hasOwn(step.values, name)).reverse();
    const own = forecast.futures?.[name];
    const course = forecast.after.map((after, i) => {
      const planned = steps.find((step) => step.after <= after)?.values[name];
      const value = planned ?? (own ? own[i] : held);
      return typeof value === "number" ? value : null;
    });
    values[name] ??= { mean: course, p05: course, p50: course, p95: course };
  }
  return { ...forecast, values };
}

/**
 * The part of a step that a chart can draw.
 * @param {Step} step
 */
function numericStep({ after, values }) {
  const numbers = Object.entries(values).filter(([, value]) => typeof value === "number");
  return { after, values: /** @type {Record<string, number>} */ (Object.fromEntries(numbers)) };
}

/**
 * @param {Answer} answer
 * @param {State["values"]} inputs as they were when it was asked for
 * @returns {Outlook}
 */
export function outlookOf({ outlook, plan }, inputs) {
  return {
    ...outlook,
    baseline: withInputs(outlook.baseline, inputs, []),
    planned: outlook.planned && withInputs(outlook.planned, inputs, plan),
    plan: plan.map(numericStep),
  };
}

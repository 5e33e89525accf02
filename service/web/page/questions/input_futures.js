// Gives a forecast's `values` those of the inputs, so that the charts can draw them too.

/** @import { Subject } from "./subject.js" */
/** @import { Forecast, Step } from "./types.js" */

/** Both cases use it, so that they share their luck and differ by the plan alone. */
export const SEED = 1;

/**
 * An input has its own future, or is held, until the plan first sets it.
 * @param {Subject} subject
 * @param {Forecast} forecast
 * @param {Step[]} plan in time order
 * @returns {Forecast}
 */
export function withInputs(subject, forecast, plan = []) {
  const values = { ...forecast.values };
  for (const name of subject.numeric(["input"])) {
    const steps = plan.filter((step) => Object.hasOwn(step.values, name)).reverse();
    const own = forecast.futures?.[name];
    const course = forecast.after.map((after, i) => {
      const planned = steps.find((step) => step.after <= after)?.values[name];
      const value = planned ?? (own ? own[i] : subject.present(name));
      return typeof value === "number" ? value : null;
    });
    values[name] ??= { mean: course, p05: course, p50: course, p95: course };
  }
  return { ...forecast, values };
}

/**
 * The part of a plan that a chart can draw.
 * @param {Step[]} plan
 */
export const numericSteps = (plan) =>
  plan.map(({ after, values }) => ({
    after,
    values: /** @type {Record<string, number>} */ (
      Object.fromEntries(Object.entries(values).filter(([, value]) => typeof value === "number"))
    ),
  }));

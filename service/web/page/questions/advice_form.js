// The advice form. It asks for the plan that meets some conditions at least cost.

import { post, twinPath } from "../common/api.js";
import { element } from "../common/dom.js";
import { adviceCard, adviceQuestion } from "./advice_answer.js";
import { aimFields, choiceRow, choosable, conditionRow } from "./advice_fields.js";
import { FieldError, rowList } from "./fields.js";
import { horizonField } from "./horizon.js";
import { questionForm } from "./question_form.js";
import { atItsField } from "./refusals.js";
import { span } from "./words.js";

/** @import { Choice, Condition } from "./advice_fields.js" */
/** @import { When } from "./typed_time.js" */
/** @import { Advice, Answer, FormContext, Forecast } from "./types.js" */

const CHOICES = { legend: "Choose", noun: "choice", most: 8 };
const CONDITIONS = { legend: "So as to", noun: "condition", most: 8 };
/** The daemon's limit on values to be chosen. */
const MOST_DECISIONS = 400;

/** @param {When} when */
const timeKey = (when) => when.at ?? when.seconds;

/**
 * The request's `choose`.
 * @param {Choice[]} choices
 * @param {number} horizon
 */
function chooseKey(choices, horizon) {
  const chosen = new Map();
  let decisions = 0;
  for (const choice of choices) {
    const { name, keys } = choice;
    if (chosen.has(name)) throw new FieldError(choice.select, `${name} is already varied above.`);
    const every = "every" in choice ? choice.every : undefined;
    decisions += Math.ceil(horizon / (every ?? horizon));
    if (decisions > MOST_DECISIONS) {
      const why = `That is over ${MOST_DECISIONS} changes in ${span(horizon)}. Give a longer time.`;
      throw new FieldError(choice.everyControl, why);
    }
    const between =
      "from" in choice
        ? [choice.from ? timeKey(choice.from) : 0, choice.to ? timeKey(choice.to) : horizon]
        : undefined;
    chosen.set(name, { ...keys, every, between });
  }
  return Object.fromEntries(chosen);
}

/**
 * Settles a condition's times. One that is false now cannot hold from now, so unless it has a start
 * it is to be reached by its end.
 * @param {Condition} condition
 * @param {number} index
 * @param {number} horizon
 */
function settled(condition, index, horizon) {
  const to = condition.to ?? { seconds: horizon };
  const from = condition.from ?? (condition.isFalseNow ? to : { seconds: 0 });
  const isDeferred = !condition.from && condition.isFalseNow;
  return { ...condition, from, to, isDeferred, key: `condition ${index + 1}` };
}
/** @typedef {ReturnType<typeof settled>} Requirement */

/**
 * The fields behind the parts of a request.
 * @param {Choice[]} choices
 * @param {Requirement[]} requirements
 */
function culpritsOf(choices, requirements) {
  const [strictest] = [...requirements].sort((a, b) => b.probability - a.probability);
  return {
    chance: strictest?.controls.chance,
    parts: Object.fromEntries([
      ...choices.map(({ name, control }) => [`choose '${name}'`, control]),
      ...requirements.map(({ key, controls }) => [`require '${key}'`, controls.start]),
    ]),
  };
}

/** @param {FormContext} context */
export function adviceForm(context) {
  const { subject } = context;
  if (choosable(subject).length === 0) {
    const why = "There is nothing to choose: this twin's model has no input and no parameter.";
    return [element("p", { class: "muted" }, why)];
  }
  const varied = rowList(CHOICES, (remove, signal) => choiceRow(subject, remove, signal));
  const kept = rowList(CONDITIONS, (remove, signal) => conditionRow(subject, remove, signal));
  const aims = aimFields(subject, context.signal);
  const horizon = horizonField(subject, context.suited);

  function readForm() {
    const filled = varied.rows().filter((row) => !row.isBlank());
    const rows = filled.length > 0 ? filled : varied.rows();
    if (rows.length === 0) throw new FieldError(undefined, "Add a choice, to say what may vary.");
    const choices = rows.map((row) => row.read());
    const conditions = kept.rows().flatMap((row) => row.read() ?? []);
    const aim = aims.read();
    if (conditions.length === 0 && !aim) {
      const why = "Give a limit to keep to, or something to minimise or maximise.";
      throw new FieldError(kept.rows()[0]?.limit ?? aims.sense, why);
    }
    const times = [...choices, ...conditions].flatMap((part) =>
      "from" in part ? [part.from, part.to] : [],
    );
    // The twin's own clock may be a moment behind the page's idea of it.
    const last = Math.max(0, ...times.map((when) => (when?.seconds ?? 0) + (when?.at ? 5 : 0)));
    const notes = last > horizon.read() ? [horizon.grow(last, "the last time named")] : [];
    const seconds = horizon.read();
    const requirements = conditions.map((condition, i) => settled(condition, i, seconds));
    for (const { words } of requirements.filter(({ isDeferred }) => isDeferred))
      notes.push(`The plan has until the end to get ${words}. Fill in “From” to have it sooner.`);
    return { choices, requirements, aim, seconds, notes };
  }

  /**
   * @param {AbortSignal} unwanted
   * @returns {Promise<Answer>}
   */
  async function ask(unwanted) {
    const { choices, requirements, aim, seconds, notes } = readForm();
    const common = horizon.keys(seconds);
    const required = requirements.map(({ key, expression, from, to, probability }) => [
      key,
      { holds: expression, from: timeKey(from), to: timeKey(to), probability },
    ]);
    const request = {
      ...common,
      choose: chooseKey(choices, seconds),
      require: Object.fromEntries(required),
      ...(aim && { [aim.key]: subject.term(aim.name) }),
    };
    const culprits = { ...culpritsOf(choices, requirements), horizon: horizon.control };
    culprits.parts["the objective"] = aims.select;
    /** @type {[Advice, Forecast]} */
    const [advice, baseline] = await Promise.all([
      post(twinPath(subject.info.id, "advise"), request, unwanted),
      post(twinPath(subject.info.id, "forecast"), common, unwanted),
    ]).catch((error) => Promise.reject(atItsField(error, culprits)));
    return {
      question: adviceQuestion(choices, requirements, aim, advice.forecast),
      notes,
      cards: [adviceCard(subject, advice, baseline, requirements, aim)],
      outlook: {
        baseline,
        planned: advice.forecast,
        plannedLabel: "Advised plan",
        threshold: requirements[0],
      },
      plan: advice.plan,
    };
  }

  const parts = [varied.node, kept.node, aims.node];
  return questionForm(context, { verb: "Find a plan", parts, horizon: horizon.control, ask });
}

// The what-if form. It forecasts a twin as it is and with the changes, and compares the two.

import { post, twinPath } from "../common/api.js";
import { element } from "../common/dom.js";
import { comparison } from "./comparison.js";
import * as fields from "./fields.js";
import { horizonField } from "./horizon.js";
import { questionForm } from "./question_form.js";
import { atItsField } from "./refusals.js";
import { readWhen } from "./typed_time.js";
import { outcomeCard } from "./what_if_outcome.js";
import { AS_TYPED, amount, clockAt, listed, span } from "./words.js";

/** @import { Subject } from "./subject.js" */
/** @import { Answer, FormContext, Forecast } from "./types.js" */
/** @typedef {NonNullable<ReturnType<ReturnType<typeof changeRow>["read"]>>} Change */

const { FieldError, field, fieldLine, isEmpty } = fields;
const CHANGES = { legend: "Change", noun: "change", most: 20 };

/**
 * @param {Subject} subject
 * @param {HTMLElement} remove
 * @param {AbortSignal} signal
 */
function changeRow(subject, remove, signal) {
  const roles = subject.info.flow ? ["state", "parameter"] : ["input", "parameter", "state"];
  const picker = fields.variablePicker(subject, "Set", subject.settable(roles), signal);
  const value = fields.valueField(subject, "To", picker.select);
  const after = fields.textBox("now");
  return {
    node: element(
      "div",
      {},
      fieldLine(picker.field, remove),
      picker.hint,
      fieldLine(value.node, field("After", after)),
    ),
    /** A row with no value is no change. */
    read() {
      if (isEmpty(value.control())) return null;
      return {
        name: picker.select.value,
        value: value.read(),
        when: isEmpty(after)
          ? { seconds: 0 }
          : fields.read(after, (text) => readWhen(text, subject.now())),
        controls: { value: value.control(), after },
      };
    },
  };
}

/** @param {Change[]} changes */
function refuseClashes(changes) {
  const seen = new Set();
  for (const { name, when, controls } of changes) {
    const key = `${when.at ?? when.seconds} ${name}`;
    if (seen.has(key)) throw new FieldError(controls.after, `${name} is already set at that time.`);
    seen.add(key);
  }
}

/**
 * @param {Subject} subject
 * @param {Change[]} changes
 * @param {Forecast} forecast
 */
function questionOf(subject, changes, forecast) {
  const said = changes.map(({ name, value, when: { seconds } }) => {
    const when = seconds ? `after ${span(seconds)} (${clockAt(forecast, seconds)})` : "at once";
    return `${name} is set to ${amount(value, subject.unit(name), AS_TYPED)} ${when}`;
  });
  const horizon = forecast.after[forecast.after.length - 1];
  const until = `Looking ${span(horizon)} ahead, to ${clockAt(forecast, horizon)}.`;
  return `What if ${said.length > 0 ? listed(said) : "nothing changes"}? ${until}`;
}

/** @param {FormContext} context */
export function whatIfForm(context) {
  const { subject } = context;
  const list = fields.rowList(CHANGES, (remove, signal) => changeRow(subject, remove, signal));
  const watched = comparison(
    subject,
    { labels: ["Variable", "Threshold"], tests: [">", "<", ">=", "<="] },
    context.signal,
  );
  const horizon = horizonField(subject, context.suited);

  /**
   * @param {AbortSignal} unwanted
   * @returns {Promise<Answer>}
   */
  async function ask(unwanted) {
    const changes = list.rows().flatMap((row) => row.read() ?? []);
    changes.sort((a, b) => a.when.seconds - b.when.seconds);
    refuseClashes(changes);
    const variable = watched.select.value;
    const threshold = isEmpty(watched.limit) ? null : watched.read();
    const [last, given] = [changes.at(-1)?.when.seconds ?? 0, horizon.read()];
    const notes = last >= given ? [horizon.grow(last + given, "the last change")] : [];
    const watch = threshold ? { goal: threshold.expression } : undefined;
    const request = { ...horizon.keys(horizon.read()), watch };
    const plan = changes.map(({ name, value, when }) => ({
      after: when.seconds,
      values: { [name]: value },
    }));
    /** @type {Record<string, fields.Control>} */
    const parts = { "watch goal": watched.select };
    changes.forEach(({ controls }, i) => (parts[`step ${i + 1} of the plan`] = controls.value));
    const path = twinPath(subject.info.id, "forecast");
    const [baseline, planned] = await Promise.all([
      post(path, request, unwanted),
      plan.length > 0 ? post(path, { ...request, plan }, unwanted) : null,
    ]).catch((error) => Promise.reject(atItsField(error, { horizon: horizon.control, parts })));
    return {
      question: questionOf(subject, changes, baseline),
      notes,
      cards: [
        outcomeCard("baseline", baseline, subject, threshold?.words, variable),
        planned && outcomeCard("planned", planned, subject, threshold?.words, variable),
      ],
      outlook: { baseline, planned, threshold },
      plan,
    };
  }

  const legend = element("legend", {}, "Watch for ", element("small", {}, "optional"));
  const parts = [list.node, element("fieldset", {}, legend, ...watched.nodes)];
  return questionForm(context, { verb: "Run forecast", parts, horizon: horizon.control, ask });
}

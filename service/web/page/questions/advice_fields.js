// The parts of the advice form: what may be chosen, what must hold, and what to aim for.

import { element } from "../common/dom.js";
import { comparison } from "./comparison.js";
import * as fields from "./fields.js";
import { Mistyped, plain, readNumber } from "./typed_number.js";
import { readDuration, readWhen } from "./typed_time.js";
import { AS_TYPED, amount, listed, span } from "./words.js";

/** @import { Subject } from "./subject.js" */
/** @import { When } from "./typed_time.js" */
/** @typedef {ReturnType<ReturnType<typeof choiceRow>["read"]>} Choice */
/** @typedef {NonNullable<ReturnType<ReturnType<typeof conditionRow>["read"]>>} Condition */
/** @typedef {ReturnType<ReturnType<typeof aimFields>["read"]>} Aim */

const { FieldError, field, fieldLine, isEmpty, menu, read, settingOf, textBox } = fields;

/** @param {Subject} subject */
export const choosable = (subject) =>
  subject.settable(subject.info.flow ? ["parameter", "state"] : ["input", "parameter"]);

/**
 * Two times, either of which may be left empty.
 * @param {Subject} subject
 * @param {[string, string]} labels
 */
function timeWindow(subject, labels) {
  const [start, end] = [textBox("now"), textBox("the end")];
  /** @type {(control: HTMLInputElement, after?: number) => When | null} */
  const when = (control, after) =>
    isEmpty(control)
      ? null
      : read(control, (text) => readWhen(text, subject.now(), { ofDay: true, after }));
  return {
    nodes: [field(labels[0], start), field(labels[1], end)],
    start,
    read() {
      const from = when(start);
      const to = when(end, from?.at && plain(start.value) === plain(end.value) ? 0 : from?.seconds);
      if (from && to && from.seconds > to.seconds + (to.at ? 1 : 0))
        throw new FieldError(end, `That is before “${labels[0]}”.`);
      return { from, to };
    },
  };
}

/**
 * @param {Subject} subject
 * @param {HTMLElement} remove
 * @param {AbortSignal} signal
 */
export function choiceRow(subject, remove, signal) {
  // The least that will do means something for a queue, and nothing for a cycle.
  const names = choosable(subject);
  const first = names.find((name) => subject.isCapacity(name));
  const picker = fields.variablePicker(subject, "Vary", names, signal, first);
  const how = menu({ range: "Within a range", list: "From a list", once: "One switch" });
  const [low, high, list, every] = [textBox(), textBox(), textBox("0; 5; 10"), textBox("never")];
  const to = fields.valueField(subject, "Switch to", picker.select);
  const between = timeWindow(subject, ["Earliest", "Latest"]);
  const pace = field("Change every", every);
  const [head, details] = [fieldLine(field("How", how)), fieldLine()];
  /** @type {Record<string, HTMLElement[]>} */
  const shapes = {
    range: [field("Lowest", low), field("Highest", high)],
    list: [field("Values", list)],
    once: between.nodes,
  };
  function arrange() {
    head.children[1]?.remove();
    head.append(how.value === "once" ? to.node : pace);
    details.replaceChildren(...shapes[how.value]);
  }
  function choose() {
    how.disabled = Boolean(subject.all.get(picker.select.value)?.words);
    if (how.disabled) how.value = "once";
    low.value = high.value = list.value = "";
    low.placeholder = high.placeholder = subject.unit(picker.select.value);
    arrange();
  }
  how.addEventListener("change", arrange);
  picker.select.addEventListener("change", choose);
  choose();

  /** @param {string} name */
  function readValues(name) {
    const value = (/** @type {string} */ text) => settingOf(subject, name, text);
    const said = (/** @type {number} */ number) => amount(number, subject.unit(name), AS_TYPED);
    if (how.value === "list") {
      const items = plain(list.value).split(/;|, /).filter((item) => item.trim());
      if (items.length < 2)
        throw new FieldError(list, "Give two or more, with a semicolon between them.");
      const values = read(list, () => items.map(value));
      return { keys: { values }, words: listed(values.map(said), "disjunction"), control: list };
    }
    const [min, max] = [read(low, value), read(high, value)];
    if (min >= max) throw new FieldError(high, "Give more than “Lowest”.");
    return { keys: { min, max }, words: `from ${said(min)} to ${said(max)}`, control: low };
  }

  return {
    node: element("div", {}, fieldLine(picker.field, remove), picker.hint, head, details),
    isBlank: () =>
      ({ range: [low, high], list: [list] }[how.value] ?? [to.control()]).every(isEmpty),
    read() {
      const name = picker.select.value;
      const common = { name, select: picker.select, everyControl: every };
      if (how.value === "once") {
        const value = to.read();
        const words = `when to switch ${name} to ${amount(value, subject.unit(name), AS_TYPED)}`;
        return { ...common, keys: { to: value }, words, control: to.control(), ...between.read() };
      }
      const { keys, words, control } = readValues(name);
      const step = isEmpty(every) ? undefined : read(every, readDuration);
      if (step === 0) throw new FieldError(every, "Give a time above 0, or leave it empty.");
      const anew = step ? `, anew every ${span(step)}` : "";
      return { ...common, keys, every: step, words: `${name} (${words}${anew})`, control };
    },
  };
}

/** @param {string} text */
function readChance(text) {
  const percent = readNumber(text, "%");
  if (percent <= 0 || percent > 100) throw new Mistyped("Give a percentage above 0, up to 100.");
  if (percent <= 1 && !text.includes("%"))
    throw new Mistyped(`Write it as a percentage, such as ${Math.round(100 * percent)}%.`);
  return Number(`${percent}e-2`);
}

/**
 * @param {Subject} subject
 * @param {HTMLElement} remove
 * @param {AbortSignal} signal
 */
export function conditionRow(subject, remove, signal) {
  const kept = comparison(
    subject,
    { labels: ["Keep", "Limit"], tests: [">=", "<="], beside: remove },
    signal,
  );
  const during = timeWindow(subject, ["From", "Until"]);
  during.start.placeholder = "auto";
  const chance = textBox("95%");
  return {
    node: element("div", {}, ...kept.nodes, fieldLine(...during.nodes, field("Chance", chance))),
    limit: kept.limit,
    /** A row with no limit is no condition. */
    read() {
      if (isEmpty(kept.limit)) return null;
      return {
        ...kept.read(),
        ...during.read(),
        probability: isEmpty(chance) ? 0.95 : read(chance, readChance),
        controls: { start: during.start, chance },
      };
    },
  };
}

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
export function aimFields(subject, signal) {
  const sense = menu({
    "": "The lowest values, the latest switch",
    minimize: "Minimise, at the horizon",
    maximize: "Maximise, at the horizon",
  });
  const names = new Set([...subject.numeric(["state", "output"]), ...choosable(subject)]);
  const numbers = [...names].filter((name) => !subject.all.get(name)?.words);
  const picker = fields.variablePicker(subject, "What", numbers, signal, subject.chief());
  const target = element("div", { hidden: true }, fieldLine(picker.field), picker.hint);
  sense.addEventListener("change", () => (target.hidden = sense.value === ""));
  return {
    node: element("div", {}, fieldLine(field("Aim", sense)), target),
    sense,
    select: picker.select,
    read: () => (sense.value ? { key: sense.value, name: picker.select.value } : null),
  };
}

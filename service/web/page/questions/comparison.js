// A variable against a number: what a what-if watches for, and what advice must keep to.

import { field, fieldLine, menu, read, textBox, variablePicker } from "./fields.js";
import { readValue } from "./typed_time.js";
import { AS_TYPED, amount } from "./words.js";

/** @import { Subject } from "./subject.js" */

/** @type {Record<string, {words: string, holds: (a: number, b: number) => boolean}>} */
const TESTS = {
  ">": { words: "above", holds: (a, b) => a > b },
  "<": { words: "below", holds: (a, b) => a < b },
  ">=": { words: "at least", holds: (a, b) => a >= b },
  "<=": { words: "at most", holds: (a, b) => a <= b },
};

/**
 * @param {Subject} subject
 * @param {{labels: [string, string], tests: string[], beside?: HTMLElement}} form The labels are
 *   those of the variable and the number.
 * @param {AbortSignal} signal
 */
export function comparison(subject, { labels, tests, beside }, signal) {
  const names = subject.numeric(["state", "output", "parameter", "input"]);
  const picker = variablePicker(subject, labels[0], names, signal, subject.chief());
  const test = menu(Object.fromEntries(tests.map((sign) => [sign, TESTS[sign].words])));
  const limit = textBox(subject.unit(picker.select.value));
  picker.select.addEventListener("change", () => {
    limit.value = "";
    limit.placeholder = subject.unit(picker.select.value);
  });
  return {
    nodes: [
      fieldLine(picker.field, beside),
      picker.hint,
      fieldLine(field("Is", test), field(labels[1], limit)),
    ],
    select: picker.select,
    limit,
    read() {
      const variable = picker.select.value;
      const [unit, present] = [subject.unit(variable), subject.present(variable)];
      const value = read(limit, (text) => readValue(text, unit));
      const { words, holds } = TESTS[test.value];
      return {
        variable,
        value,
        expression: `${subject.term(variable)} ${test.value} ${value}`,
        words: `${variable} ${words} ${amount(value, unit, AS_TYPED)}`,
        isFalseNow: typeof present === "number" && !holds(present, value),
      };
    },
  };
}

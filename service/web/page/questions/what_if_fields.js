// The rows of the what-if form: a change, and the condition to watch for.

import { element } from "../common/dom.js";
import { formatNumber } from "../common/format.js";

/** @import { Info, State, Variable } from "../twin/types.js" */

/** What a plan can tell a machine. Whether a running one is busy, idle or blocked follows. */
const MODES = ["failed", "off", "running"];

const GROUPS = { input: "Inputs", parameter: "Parameters", state: "States", output: "Outputs" };

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) =>
  element("label", { class: "what-if-field" }, element("span", {}, label), control);

/** @param {string} value */
const option = (value, text = value) => element("option", { value }, text);

/**
 * @param {[string, Variable][]} variables
 * @param {(keyof typeof GROUPS)[]} roles those to offer, in order
 */
function variableSelect(variables, roles) {
  const groups = roles.map((role) =>
    element(
      "optgroup",
      { label: GROUPS[role] },
      ...variables
        .filter(([, variable]) => variable.role === role)
        .map(([name, { unit }]) => option(name, unit ? `${name} (${unit})` : name)),
    ),
  );
  return element("select", {}, ...groups.filter((group) => group.hasChildNodes()));
}

/** @param {unknown} value */
const hint = (value) => (typeof value === "number" ? `now ${formatNumber(value)}` : "");

/**
 * @param {Info} info
 * @param {() => void} onremove
 */
export function changeRow(info, onremove) {
  const all = { ...info.variables, ...info.settable };
  // Of a line's states, only the statuses can be planned.
  const offered = Object.entries(all).filter(
    ([name]) => !info.flow || name in info.settable || name.endsWith(".status"),
  );
  const roles = /** @type {const} */ (["input", "parameter", "state"]);
  const name = variableSelect(offered, info.flow ? ["state", "parameter"] : [...roles]);
  const number = element("input", { type: "number", step: "any", required: true });
  const mode = element("select", {}, ...MODES.map((word) => option(word)));
  const after = element("input", { required: true, value: "0s" });
  const value = field("To", number);
  const takesWord = () => Boolean(info.variables[name.value]?.words);
  /** @type {State["values"]} */
  let values = {};

  function showPresent() {
    number.placeholder = hint(values[name.value] ?? info.settable[name.value]?.value);
  }
  function choose() {
    number.value = "";
    value.lastChild?.replaceWith(takesWord() ? mode : number);
    showPresent();
  }
  name.addEventListener("change", choose);
  choose();

  const remove = { type: "button", "aria-label": "Remove this change", onclick: onremove };
  return {
    node: element(
      "div",
      { class: "what-if-change" },
      field("Set", name),
      value,
      field("After", after),
      element("button", remove, "×"),
    ),
    read: () => ({
      name: name.value,
      value: takesWord() ? mode.value : number.valueAsNumber,
      after: after.value,
    }),
    /** @param {State} state */
    update(state) {
      values = state.values;
      showPresent();
    },
  };
}

/** @param {Info} info */
export function conditionRow(info) {
  const numeric = Object.entries(info.variables).filter(([, variable]) => !variable.words);
  const name = variableSelect(numeric, ["state", "output", "parameter"]);
  const sensor = Object.values(info.signals).find(({ role }) => role === "sensor");
  if (sensor) name.value = sensor.variable;
  const test = element(
    "select",
    {},
    option(">", "above"),
    option("<", "below"),
    option(">=", "at least"),
    option("<=", "at most"),
  );
  const limit = element("input", { type: "number", step: "any" });
  /** @type {State["values"]} */
  let values = {};

  function showPresent() {
    limit.placeholder = hint(values[name.value]);
  }
  name.addEventListener("change", showPresent);

  const fields = [field("Variable", name), field("Is", test), field("Threshold", limit)];
  return {
    node: element(
      "fieldset",
      {},
      element("legend", {}, "Watch for ", element("small", {}, "optional")),
      element("div", { class: "what-if-condition" }, ...fields),
    ),
    /** Without a threshold there is no condition. */
    read() {
      if (limit.value === "") return undefined;
      const value = limit.valueAsNumber;
      return { variable: name.value, value, text: `${name.value} ${test.value} ${value}` };
    },
    /** @param {State} state */
    update(state) {
      values = state.values;
      showPresent();
    },
  };
}

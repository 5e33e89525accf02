// The parts that both forms are made of.

import { element, setText } from "../common/dom.js";
import { Mistyped } from "./typed_number.js";
import { readValue } from "./typed_time.js";

/** @import { Subject } from "./subject.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** What a plan can tell a machine. Whether a running one is busy, idle or blocked follows. */
const MODES = ["failed", "off", "running"];
/** @type {Record<string, string>} */
const GROUPS = { input: "Inputs", parameter: "Parameters", state: "States", output: "Outputs" };

/** Why a question cannot be asked, and the field to mend. */
export class FieldError extends Error {
  /**
   * @param {Control | undefined} control
   * @param {string} message
   */
  constructor(control, message) {
    super(message);
    this.control = control;
  }
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) =>
  element("label", { class: "ask-field" }, element("span", {}, label), control);

/** @param {import("../common/dom.js").Child[]} fields side by side */
export const fieldLine = (...fields) => element("div", { class: "ask-line" }, ...fields);

/** Not of type `number`, which drops the keys that it does not know as they are typed. */
export const textBox = (placeholder = "") =>
  element("input", { placeholder, maxlength: 200, spellcheck: "false", autocapitalize: "off" });

/** @param {Record<string, string>} texts by value */
export const menu = (texts) =>
  element(
    "select",
    {},
    ...Object.entries(texts).map(([value, text]) => element("option", { value }, text)),
  );

/** @param {Control} control */
export const isEmpty = (control) => control.value.trim() === "";

/**
 * What `reader` makes of a field's text. Throws FieldError.
 * @template T
 * @param {Control} control
 * @param {(text: string) => T} reader
 */
export function read(control, reader) {
  if (isEmpty(control)) throw new FieldError(control, "Fill this in.");
  try {
    return reader(control.value);
  } catch (error) {
    throw error instanceof Mistyped ? new FieldError(control, error.message) : error;
  }
}

/**
 * A value for `name` to be given, from text.
 * @param {Subject} subject
 * @param {string} name
 * @param {string} text
 */
export function settingOf(subject, name, text) {
  const value = readValue(text, subject.unit(name));
  if (subject.isCapacity(name) && !(Number.isInteger(value) && value >= 0))
    throw new Mistyped("Give a whole number of parts.");
  if (subject.info.flow && !subject.isCapacity(name) && value <= 0)
    throw new Mistyped("Give a time above 0.");
  return value;
}

/**
 * A choice among variables, with the chosen one's description and present value under it.
 * @param {Subject} subject
 * @param {string} label
 * @param {string[]} names
 * @param {AbortSignal} signal Aborts when it is taken off the page.
 */
export function variablePicker(subject, label, names, signal, first = names[0]) {
  const select = element("select");
  /** @type {Record<string, HTMLElement>} */
  const groups = {};
  for (const name of names) {
    const { role = "", unit, description } = subject.all.get(name) ?? {};
    const text = `${name}${unit ? ` (${unit})` : ""}${description ? ` – ${description}` : ""}`;
    groups[role] ??= select.appendChild(element("optgroup", { label: GROUPS[role] }));
    groups[role].append(element("option", { value: name, selected: name === first }, text));
  }
  const hint = element("p", { class: "ask-hint" });
  const show = () => setText(hint, subject.summary(select.value));
  const named = () => select.value;
  subject.shown.add(named);
  signal.addEventListener("abort", () => subject.shown.delete(named));
  subject.changes.addEventListener("change", show, { signal });
  function choose() {
    show();
    subject.lookUp();
  }
  select.addEventListener("change", choose);
  choose();
  return { select, field: field(label, select), hint };
}

/**
 * A new value for the variable in `select`: a number, or a machine's status.
 * @param {Subject} subject
 * @param {string} label
 * @param {HTMLSelectElement} select
 */
export function valueField(subject, label, select) {
  const number = textBox();
  const mode = menu({ "": "–", ...Object.fromEntries(MODES.map((word) => [word, word])) });
  const node = field(label, number);
  const control = () => (subject.all.get(select.value)?.words ? mode : number);
  function choose() {
    number.value = mode.value = "";
    number.placeholder = subject.unit(select.value);
    node.lastChild?.replaceWith(control());
  }
  select.addEventListener("change", choose);
  choose();
  return {
    node,
    control,
    read: () =>
      read(control(), (text) =>
        control() === mode ? text : settingOf(subject, select.value, text),
      ),
  };
}

/**
 * Rows that the user adds to and takes from. It starts with one.
 * @template {{node: HTMLElement}} Row
 * @param {{legend: string, noun: string, most: number}} about
 * @param {(remove: HTMLElement, signal: AbortSignal) => Row} makeRow is given the button for that
 */
export function rowList({ legend, noun, most }, makeRow) {
  /** @type {Set<Row>} */
  const rows = new Set();
  const list = element("div", { class: "ask-rows" });
  const onclick = () => add().node.querySelector("select")?.focus();
  const more = element("button", { type: "button", class: "ask-add", onclick }, `Add a ${noun}`);

  function add() {
    const life = new AbortController();
    function remove() {
      life.abort();
      rows.delete(row);
      row.node.remove();
      more.hidden = false;
      more.focus();
    }
    const button = { type: "button", "aria-label": `Remove this ${noun}`, onclick: remove };
    const row = makeRow(element("button", button, "×"), life.signal);
    rows.add(row);
    list.append(row.node);
    more.hidden = rows.size >= most;
    return row;
  }
  add();
  return {
    node: element("fieldset", {}, element("legend", {}, legend), list, more),
    rows: () => [...rows],
  };
}

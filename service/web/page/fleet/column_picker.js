// Chooses the variables that the fleet's table shows. The daemon searches them, as a fleet may have
// many thousands.

import { ApiError, get } from "../common/api.js";
import { element, setText } from "../common/dom.js";
import { poll } from "../common/poll.js";
import { MOST_COLUMNS } from "./settings.js";

/** @typedef {import("./types.js").Variable} Variable */

const REFRESH_MS = 5000;
/** As many as the daemon gives at once. */
const MOST_LISTED = 100;

/**
 * @param {number} found
 * @param {number} chosen
 */
function noteFor(found, chosen) {
  if (chosen >= MOST_COLUMNS) return `At most ${MOST_COLUMNS} columns can be added.`;
  if (found >= MOST_LISTED) return `These are the first ${MOST_LISTED}. Type to find others.`;
  return found === 0 ? "No variable matches." : "";
}

/**
 * @param {string[]} columns The variables that are chosen at first.
 * @param {(columns: string[]) => void} choose
 * @param {AbortSignal} signal
 */
export function columnPicker(columns, choose, signal) {
  const refresh = poll(load, REFRESH_MS, signal);
  const label = "Find a variable";
  const attributes = { type: "search", "aria-label": label, placeholder: label, maxlength: 200 };
  const filter = element("input", { ...attributes, oninput: refresh });
  const choices = element("div");
  const note = element("p", { class: "fleet-note", role: "status" });
  const panel = { class: "columns-picker", role: "group", "aria-label": "Columns", hidden: true };
  const node = element("div", panel, filter, choices, note);
  const toggle = { type: "button", "aria-expanded": "false", onclick: () => open(node.hidden) };
  const button = element("button", toggle, "Columns");
  /** @type {Variable[]} */
  let found = [];
  let listed = "";

  /** @param {boolean} wanted */
  function open(wanted) {
    node.hidden = !wanted;
    button.setAttribute("aria-expanded", String(wanted));
    (wanted ? filter : button).focus();
    refresh();
  }

  function mark() {
    for (const box of choices.querySelectorAll("input")) {
      box.checked = columns.includes(box.value);
      box.disabled = !box.checked && columns.length >= MOST_COLUMNS;
    }
    setText(note, noteFor(found.length, columns.length));
  }

  /** @param {Variable} variable */
  function choice({ name, unit, description }) {
    function onchange() {
      columns = columns.includes(name) ? columns.filter((one) => one !== name) : [...columns, name];
      mark();
      choose(columns);
    }
    return element(
      "label",
      {},
      element("input", { type: "checkbox", value: name, onchange }),
      element("span", {}, unit ? `${name} (${unit})` : name, element("small", {}, description)),
    );
  }

  async function load() {
    if (node.hidden) return;
    const variables = filter.value.trim();
    try {
      found = (await get(`api/twins?${new URLSearchParams({ limit: "0", variables })}`)).variables;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return setText(note, `The variables cannot be listed: ${error.message}`);
    }
    // A column can be taken away even if no twin has its variable any more.
    const others = columns.filter((name) => !variables && !found.some((one) => one.name === name));
    const all = [...others.map((name) => ({ name })), ...found];
    if (JSON.stringify(all) !== listed) choices.replaceChildren(...all.map(choice));
    listed = JSON.stringify(all);
    mark();
  }

  node.addEventListener("keydown", (event) => event.key === "Escape" && open(false));
  return { button, node };
}

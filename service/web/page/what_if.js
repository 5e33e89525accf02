// The what-if form. It forecasts a twin as it is and with the changes, and compares the two.

import { post, twinPath } from "./api.js";
import { element } from "./dom.js";
import { changeRow, conditionRow, field } from "./what_if_fields.js";
import { outcomeCard } from "./what_if_outcome.js";

/** @import { Info, Outlook, Panel, State } from "./types.js" */

/** Both cases use it, so that they share their luck and differ by the plan alone. */
const SEED = 1;

/**
 * A bare number is seconds. The daemon reads any other duration, and says what is wrong with it.
 * @param {string} text
 */
const durationOf = (text) => (/^\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : text.trim());

/**
 * The list of changes, which the user adds to and takes from.
 * @param {Info} info
 */
function changeList(info) {
  /** @type {Set<ReturnType<typeof changeRow>>} */
  const rows = new Set();
  /** @type {State | undefined} */
  let latest;
  const list = element("div", { class: "what-if-rows" });
  const onclick = () => add().node.querySelector("select")?.focus();
  const more = element("button", { type: "button", class: "what-if-add", onclick }, "Add a change");

  function add() {
    const row = changeRow(info, () => {
      rows.delete(row);
      row.node.remove();
      more.focus();
    });
    if (latest) row.update(latest);
    rows.add(row);
    list.append(row.node);
    return row;
  }
  add();

  return {
    node: element("fieldset", {}, element("legend", {}, "Change"), list, more),
    plan: () =>
      [...rows]
        .map((row) => row.read())
        .map(({ name, value, after }) => ({ after: durationOf(after), values: { [name]: value } })),
    /** @param {State} state */
    update(state) {
      latest = state;
      for (const row of rows) row.update(state);
    },
  };
}

/**
 * @param {Info} info
 * @param {(outlook: Outlook | null) => void} showForecast draws the fans, or clears them
 * @returns {Panel}
 */
export function whatIfPanel(info, showForecast) {
  const changes = changeList(info);
  const condition = conditionRow(info);
  const horizon = element("input", { required: true, value: info.flow ? "10min" : "30s" });
  const run = element("button", { type: "submit", class: "primary" }, "Run forecast");
  const clear = element("button", { type: "button", hidden: true, onclick: dismiss }, "Clear");
  const answer = element("div", { class: "what-if-answer", "aria-live": "polite" });

  function dismiss() {
    answer.replaceChildren();
    clear.hidden = true;
    showForecast(null);
    run.focus();
  }

  /** @returns {Promise<Outlook>} */
  async function compare() {
    const plan = changes.plan();
    const threshold = condition.read();
    const watch = threshold ? { goal: threshold.text } : undefined;
    const request = { horizon: durationOf(horizon.value), seed: SEED, watch };
    const path = twinPath(info.id, "forecast");
    const [baseline, planned] = await Promise.all([
      post(path, request),
      plan.length > 0 ? post(path, { ...request, plan }) : null,
    ]);
    answer.replaceChildren(
      outcomeCard("baseline", baseline, threshold?.text),
      planned ? outcomeCard("planned", planned, threshold?.text) : "",
    );
    return { baseline, planned, threshold };
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    // Disabling the button instead would drop the keyboard's focus.
    if (run.hasAttribute("aria-disabled")) return;
    run.setAttribute("aria-disabled", "true");
    run.textContent = "Running…";
    const outlook = await compare().catch((error) => {
      answer.replaceChildren(element("p", { class: "what-if-error" }, error.message));
      return null;
    });
    run.removeAttribute("aria-disabled");
    run.textContent = "Run forecast";
    clear.hidden = outlook === null;
    if (node.isConnected) showForecast(outlook);
  }

  const actions = element(
    "fieldset",
    {},
    element("legend", {}, "Look ahead"),
    element("div", { class: "what-if-run" }, field("Horizon", horizon), run, clear),
  );
  const node = element(
    "section",
    { class: "card what-if", "aria-label": "What if" },
    element("h2", {}, "What if"),
    element("form", { onsubmit, autocomplete: "off" }, changes.node, condition.node, actions),
    answer,
  );
  return {
    node,
    update(state) {
      changes.update(state);
      condition.update(state);
    },
  };
}

// The what-if form. It forecasts a twin as it is and with the changes, and compares the two.

import { post, twinPath } from "../common/api.js";
import { element } from "../common/dom.js";
import { changeRow, conditionRow, field } from "./what_if_fields.js";
import { outcomeCard } from "./what_if_outcome.js";

/** @import { Info, Panel, State } from "../twin/types.js" */
/** @import { Outlook } from "./types.js" */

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
 * @param {AbortSignal} signal Aborts when the view is left.
 * @returns {Panel}
 */
export function whatIfPanel(info, showForecast, signal) {
  const changes = changeList(info);
  const condition = conditionRow(info);
  const horizon = element("input", { required: true, value: info.flow ? "10min" : "30s" });
  const run = element("button", { type: "submit", class: "primary" }, "Run forecast");
  const clear = element("button", { type: "button", hidden: true, onclick: dismiss }, "Clear");
  const answer = element("div", { class: "what-if-answer", "aria-live": "polite" });

  /** @type {AbortController | null} Of the question that is under way. */
  let asking = null;

  /**
   * Gives up whatever is left of the question before.
   * @param {AbortController | null} next
   */
  function turnTo(next) {
    asking?.abort();
    asking = next;
    run.setAttribute("aria-busy", String(next !== null));
    run.textContent = next ? "Running…" : "Run forecast";
  }
  signal.addEventListener("abort", () => turnTo(null));

  function dismiss() {
    turnTo(null);
    answer.replaceChildren();
    clear.hidden = true;
    showForecast(null);
    run.focus();
  }

  /**
   * @param {AbortSignal} unwanted
   * @returns {Promise<Outlook>}
   */
  async function compare(unwanted) {
    const plan = changes.plan();
    const threshold = condition.read();
    const watch = threshold ? { goal: threshold.text } : undefined;
    const request = { horizon: durationOf(horizon.value), seed: SEED, watch };
    const path = twinPath(info.id, "forecast");
    const [baseline, planned] = await Promise.all([
      post(path, request, unwanted),
      plan.length > 0 ? post(path, { ...request, plan }, unwanted) : null,
    ]);
    unwanted.throwIfAborted();
    answer.replaceChildren(
      outcomeCard("baseline", baseline, threshold?.text),
      planned ? outcomeCard("planned", planned, threshold?.text) : "",
    );
    return { baseline, planned, threshold };
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const question = new AbortController();
    turnTo(question);
    clear.hidden = false;
    const outlook = await compare(question.signal).catch((error) => {
      if (asking === question)
        answer.replaceChildren(element("p", { class: "what-if-error" }, error.message));
      return null;
    });
    if (asking !== question) return;
    turnTo(null);
    clear.hidden = outlook === null;
    showForecast(outlook);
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

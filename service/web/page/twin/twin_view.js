// One twin: waits for it to exist, shows it, and starts over if it goes or its model changes.

import { get, isGone, twinPath } from "../common/api.js";
import { liveCharts } from "../charts/live_charts.js";
import { element, setText } from "../common/dom.js";
import { formatClock } from "../common/format.js";
import { healthCards } from "./health.js";
import { fleetAddress } from "../fleet/settings.js";
import { lineFlow } from "../line/line.js";
import { failedMachines } from "../line/recent.js";
import { followState } from "./present.js";
import { poll } from "../common/poll.js";
import { troubleCard } from "./trouble.js";
import { trustCard } from "./trust.js";
import { whatIfPanel } from "../questions/what_if.js";
import { alarmBadges, badge, patch } from "../common/widgets.js";

/** @typedef {import("./types.js").Info} Info */
/** @typedef {import("./types.js").State} State */
/** @typedef {import("../frame/link.js").Link} Link */

const LOOK_AGAIN_MS = 3000;

/**
 * What the view is built from, for comparison.
 * @param {Info} info
 */
function shapeOf({ model, variables, signals, alarms, flow, faults }) {
  return JSON.stringify([model, variables, signals, alarms, flow, faults]);
}

/**
 * A button that goes to a card further down. A link would change the address, which names the view.
 * @param {HTMLElement} card
 * @param {import("../common/dom.js").Child[]} label
 */
function shortcut(card, ...label) {
  card.tabIndex = -1;
  function onclick() {
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  }
  return element("button", { type: "button", class: "shortcut", onclick }, ...label);
}

/**
 * @param {Info} info
 * @param {HTMLElement[]} shortcuts
 */
function twinHead(info, shortcuts) {
  const { id, model, description } = info;
  const badges = element("span", { class: "badges" });
  const clock = element("time", { class: "muted" });
  const about = element("p", { class: "muted" }, [model, description].filter(Boolean).join(" · "));
  const waiting = element(
    "p",
    { class: "card muted", hidden: true },
    "This twin has had no sample yet. It starts with its first.",
  );
  const title = element("div", { class: "twin-title" }, element("h1", {}, id), badges, clock);
  const below = element("div", { class: "twin-about" }, about, ...shortcuts);
  return {
    node: element("div", { class: "stack" }, element("div", {}, title, below), waiting),
    /** @param {State} state */
    update(state) {
      const { status, alarms = {}, time } = state;
      const failed = failedMachines(info, state.values).length;
      const failures = failed > 0 ? [badge(`${failed} failed`, "bad")] : [];
      const active = Object.keys(alarms).filter((name) => alarms[name].active);
      const unjudged = Object.keys(alarms).filter((name) => alarms[name].active === null);
      patch(badges, [badge(status), ...failures, ...alarmBadges(active, unjudged)]);
      setText(clock, time ? formatClock(time) : "");
      waiting.hidden = status !== "waiting";
    },
  };
}

/**
 * @param {Info} info
 * @param {Link} link
 * @param {AbortSignal} signal
 * @param {() => void} startOver
 */
function liveTwin(info, link, signal, startOver) {
  const health = healthCards(info);
  const trouble = troubleCard(info);
  const flow = info.flow && lineFlow(info, link, signal);
  const trust = info.flow ? undefined : trustCard(info, signal);
  const charts = liveCharts(info, link, signal, {
    gone: startOver,
    fed: (feed) => [health, trouble, trust].forEach((part) => part?.showFeed(feed)),
  });
  const whatIf = whatIfPanel(info, charts.showForecast, signal);
  const toForms = shortcut(whatIf.node, "Ask a question");
  toForms.classList.add("when-narrow");
  const head = twinHead(info, trust ? [shortcut(trust.node, trust.verdict), toForms] : [toForms]);

  /** @param {State} state */
  function showState(state) {
    if (state.status === "waiting") charts.reset(); // Its clock is set by its first sample.
    for (const part of [head, trouble, whatIf, flow, trust]) part?.update(state);
    charts.showState(state);
    health.showState(state);
  }

  link.follow(
    {
      state: followState(info.id, showState, signal),
      info: (latest) => (shapeOf(latest) === shapeOf(info) ? charts.reset() : startOver()),
    },
    twinPath(info.id, "stream"),
  );
  const aside = element("aside", { class: "stack" }, whatIf.node, ...health.nodes);
  return element(
    "div",
    { class: "stack" },
    head.node,
    trouble.node,
    flow?.node,
    element("div", { class: "columns twin-columns" }, charts.node, aside, trust?.node),
  );
}

/** @param {string} id */
function absentTwin(id) {
  return element(
    "div",
    { class: "card empty stack" },
    element("h1", {}, `No twin is called “${id}”`),
    element(
      "p",
      {},
      "It may have been retired, or not have sent its first message. " +
        "It will show here if it appears.",
    ),
    element("a", { href: fleetAddress() }, "Back to the fleet"),
  );
}

/**
 * @param {string} id
 * @param {Link} link
 * @param {AbortSignal} signal Aborts when the view is left.
 */
export function twinView(id, link, signal) {
  const node = element("div", {}, element("p", { class: "empty" }, "Loading…"));
  let phase = new AbortController();

  function nextPhase() {
    phase.abort();
    phase = new AbortController();
    return phase.signal;
  }

  function search() {
    const searching = nextPhase();
    link.follow();
    poll(
      async () => {
        const info = await get(twinPath(id, "info")).catch((error) => {
          if (isGone(error) && !searching.aborted) patch(node, [absentTwin(id)]);
        });
        if (info && !searching.aborted)
          node.replaceChildren(liveTwin(info, link, nextPhase(), search));
      },
      LOOK_AGAIN_MS,
      searching,
    );
  }

  signal.addEventListener("abort", () => phase.abort());
  search();
  return node;
}

// Every twin, the most urgent first, a page at a time. The daemon searches, filters and sorts.

import { ApiError, get } from "../common/api.js";
import { element, setText } from "../common/dom.js";
import { UNKNOWN, formatCount, formatDuration } from "../common/format.js";
import { poll } from "../common/poll.js";
import { countRows, searchBox, tableCard, tableRow } from "../common/widgets.js";
import { columnPicker } from "./column_picker.js";
import { fleetTable } from "./fleet_table.js";
import { PAGE_ROWS, keepSettings, readSettings, requestFor } from "./settings.js";

/** @typedef {import("./types.js").Fleet} Fleet */
/** @typedef {import("./settings.js").Settings} Settings */

const REFRESH_MS = 1000;

/** @type {{show: string, label: string, count: import("./types.js").FleetCount, tone: string}[]} */
const FILTERS = [
  { show: "all", label: "All twins", count: "total", tone: "" },
  { show: "degraded", label: "Degraded", count: "degraded", tone: "warn" },
  { show: "waiting", label: "Waiting", count: "waiting", tone: "" },
  { show: "alarms", label: "In alarm", count: "alarmed", tone: "bad" },
  { show: "unjudged", label: "Unjudged", count: "unjudged", tone: "warn" },
];

/**
 * The fleet's counts, which are also the buttons that filter it.
 * @param {(show: string) => void} choose
 */
function filterTiles(choose) {
  const tiles = FILTERS.map((filter) => {
    const count = element("strong", {}, UNKNOWN);
    const attributes = { type: "button", class: "card tile", onclick: () => choose(filter.show) };
    return { filter, count, button: element("button", attributes, filter.label, count) };
  });
  return {
    node: element(
      "div",
      { class: "tiles", role: "group", "aria-label": "Show" },
      ...tiles.map((tile) => tile.button),
    ),
    /**
     * @param {Fleet} fleet
     * @param {Settings} settings
     */
    update(fleet, { show }) {
      for (const { filter, count, button } of tiles) {
        setText(count, formatCount(fleet[filter.count]));
        count.className = fleet[filter.count] > 0 ? filter.tone : "";
        button.setAttribute("aria-pressed", String(filter.show === show));
      }
    },
  };
}

/** @param {(pages: number) => void} turn */
function pager(turn) {
  const range = element("span", { class: "muted", role: "status" });
  const back = element("button", { type: "button", onclick: () => turn(-1) }, "Previous");
  const next = element("button", { type: "button", onclick: () => turn(1) }, "Next");
  back.hidden = next.hidden = true;
  return {
    node: element("div", { class: "pager" }, range, back, next),
    /**
     * @param {Fleet} fleet
     * @param {Settings} settings
     */
    update({ twins, matching }, { page }) {
      const offset = (page - 1) * PAGE_ROWS;
      const [first, last, all] = [offset + 1, offset + twins.length, matching].map(formatCount);
      setText(range, matching > 0 ? `${first}–${last} of ${all}` : "");
      back.hidden = next.hidden = matching <= PAGE_ROWS;
      back.disabled = page === 1;
      next.disabled = offset + twins.length >= matching;
    },
  };
}

/** @param {import("../frame/link.js").Link} link */
function daemonCard(link) {
  const card = tableCard("Daemon", "Waiting for its status.");

  /** @param {import("../frame/types.js").Status} status */
  function showStatus({ counts, lag }) {
    card.show([
      ...countRows(counts, ["messages", "samples", "accepted"]),
      tableRow("Lag", formatDuration(lag)),
    ]);
  }

  link.follow({ status: showStatus });
  if (link.status) showStatus(link.status);
  card.node.classList.add("daemon-card");
  return card.node;
}

/** @param {Fleet} fleet */
function whyEmpty({ total, matching }) {
  if (total === 0) return "No twins yet. Each appears with its first message.";
  return matching === 0 ? "No twin matches." : "";
}

/**
 * @param {import("../frame/link.js").Link} link
 * @param {AbortSignal} signal Aborts when the view is left.
 * @param {string | null} cameFrom The twin that was in view before, whose row gets the focus.
 * @param {() => void} changed Is told when the settings have.
 */
export function fleetView(link, signal, cameFrom, changed) {
  let settings = readSettings(FILTERS.map((filter) => filter.show));
  const refresh = poll(load, REFRESH_MS, signal);
  const search = searchBox("Search ids, models and variables", () =>
    ask({ search: search.value.trim() }),
  );
  const tiles = filterTiles((show) => ask({ show }));
  const pages = pager((by) => ask({ page: Math.max(1, settings.page + by) }));
  const table = fleetTable((sort) => ask({ sort }), cameFrom);
  const picker = columnPicker(settings.columns, (columns) => ask({ columns }), signal);
  const summary = element("p", { class: "muted" }, "Loading…");
  const problem = element("p", { class: "warn fleet-note", role: "status" });
  const empty = element("p", { class: "empty" });

  /** @param {Partial<Settings>} change */
  function ask(change) {
    settings = keepSettings({ ...settings, page: change.columns ? settings.page : 1, ...change });
    changed();
    refresh();
  }

  /** @param {unknown} error */
  function complain(error) {
    if (!(error instanceof ApiError)) throw error;
    const inBanner = error.status === 0 || error.status === 401;
    setText(problem, inBanner ? "" : `This list is out of date: ${error.message}`);
  }

  async function load() {
    const asked = settings;
    /** @type {Fleet | undefined} */
    const fleet = await get(requestFor(asked)).catch(complain);
    if (!fleet || signal.aborted || asked !== settings) return;
    const lastPage = Math.ceil(fleet.matching / PAGE_ROWS);
    if (lastPage > 0 && asked.page > lastPage) return ask({ page: lastPage });
    setText(problem, "");
    setText(summary, `${formatCount(fleet.live)} of ${formatCount(fleet.total)} live`);
    setText(empty, whyEmpty(fleet));
    for (const part of [tiles, pages, table]) part.update(fleet, asked);
  }

  settings = keepSettings(settings);
  search.value = settings.search;
  const toolbar = element("div", { class: "toolbar" }, search, table.sorter, picker.button);
  toolbar.append(pages.node);
  return element(
    "div",
    { class: "stack" },
    element("div", {}, element("h1", {}, "Fleet"), summary),
    tiles.node,
    element("section", { class: "card fleet" }, toolbar, picker.node, problem, table.node, empty),
    daemonCard(link),
  );
}

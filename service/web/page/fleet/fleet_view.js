// Every twin, a page at a time. The daemon searches and filters, so a large fleet costs no more.

import { get } from "../common/api.js";
import { element, setText } from "../common/dom.js";
import { UNKNOWN, formatCount, formatDuration } from "../common/format.js";
import { poll } from "../common/poll.js";
import {
  alarmBadges,
  badge,
  countRows,
  patch,
  searchBox,
  tableCard,
  tableRow,
  twinAddress,
} from "../common/widgets.js";

/** @typedef {import("./types.js").Fleet} Fleet */

const PAGE_ROWS = 50;
const REFRESH_MS = 1000;
const COLUMNS = ["Twin", "Model", "Status", "Alarms", "Data age"];

/** @type {{show: string, label: string, count: import("./types.js").FleetCount, tone: string}[]} */
const FILTERS = [
  { show: "all", label: "All twins", count: "total", tone: "" },
  { show: "degraded", label: "Degraded", count: "degraded", tone: "warn" },
  { show: "waiting", label: "Waiting", count: "waiting", tone: "" },
  { show: "alarms", label: "In alarm", count: "alarmed", tone: "bad" },
  { show: "unjudged", label: "Unjudged", count: "unjudged", tone: "warn" },
];

/** Outlives the view, so that coming back from a twin finds the list as it was left. */
const query = { search: "", show: "all", offset: 0 };

/** @param {import("./types.js").FleetRow} twin */
function twinRow(twin) {
  const alarms = element("span", { class: "badges" }, ...alarmBadges(twin.alarms, twin.unjudged));
  const name = element("a", { href: twinAddress(twin.id) }, twin.id);
  return tableRow(name, twin.model, badge(twin.status), alarms, formatDuration(twin.age));
}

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
    /** @param {Fleet} fleet */
    update(fleet) {
      for (const { filter, count, button } of tiles) {
        setText(count, formatCount(fleet[filter.count]));
        count.className = fleet[filter.count] > 0 ? filter.tone : "";
        button.setAttribute("aria-pressed", String(filter.show === query.show));
      }
    },
  };
}

/** @param {(offset: number) => void} turn */
function pager(turn) {
  const range = element("span", { class: "muted", role: "status" });
  const back = element(
    "button",
    { type: "button", onclick: () => turn(Math.max(0, query.offset - PAGE_ROWS)) },
    "Previous",
  );
  const next = element(
    "button",
    { type: "button", onclick: () => turn(query.offset + PAGE_ROWS) },
    "Next",
  );
  back.hidden = next.hidden = true;
  return {
    node: element("div", { class: "pager" }, range, back, next),
    /** @param {Fleet} fleet */
    update({ twins, matching }) {
      const end = query.offset + twins.length;
      const [first, last, all] = [query.offset + 1, end, matching].map(formatCount);
      setText(range, matching > 0 ? `${first}–${last} of ${all}` : "");
      back.hidden = next.hidden = matching <= PAGE_ROWS;
      back.disabled = query.offset === 0;
      next.disabled = end >= matching;
    },
  };
}

/**
 * @param {import("../frame/link.js").Link} link
 * @param {AbortSignal} signal Aborts when the view is left.
 */
export function fleetView(link, signal) {
  const refresh = poll(load, REFRESH_MS, signal);
  const search = searchBox("Search by id or model", () => ask({ search: search.value.trim() }));
  const tiles = filterTiles((show) => ask({ show }));
  const pages = pager((offset) => ask({ offset }));
  const summary = element("p", { class: "muted" }, "Loading…");
  const body = element("tbody");
  const empty = element("p", { class: "empty", hidden: true });
  const daemon = tableCard("Daemon", "Waiting for its status.");

  /** @param {Partial<typeof query>} change */
  function ask(change) {
    Object.assign(query, { offset: 0 }, change);
    refresh();
  }

  async function load() {
    const parameters = new URLSearchParams({
      show: query.show,
      offset: `${query.offset}`,
      limit: `${PAGE_ROWS}`,
    });
    /** @type {Fleet | null} The banner tells of a daemon that does not answer. */
    const fleet = await get(
      `api/twins?${parameters}&search=${encodeURIComponent(query.search)}`,
    ).catch(() => null);
    if (!fleet || signal.aborted) return;
    if (fleet.twins.length === 0 && query.offset > 0) return ask({});
    setText(summary, `${formatCount(fleet.live)} of ${formatCount(fleet.total)} live`);
    setText(
      empty,
      fleet.total === 0 ? "No twins yet. Each appears with its first message." : "No twin matches.",
    );
    empty.hidden = fleet.matching > 0;
    patch(body, fleet.twins.map(twinRow));
    tiles.update(fleet);
    pages.update(fleet);
  }

  /** @param {import("../frame/types.js").Status} status */
  function showStatus({ counts, lag }) {
    daemon.show([
      ...countRows(counts, ["messages", "samples", "accepted"]),
      tableRow("Lag", formatDuration(lag)),
    ]);
  }

  link.follow({ status: showStatus });
  if (link.status) showStatus(link.status);
  search.value = query.search;
  const head = element(
    "thead",
    {},
    element("tr", {}, ...COLUMNS.map((name) => element("th", { scope: "col" }, name))),
  );
  const table = element("table", { "aria-label": "Twins" }, head, body);
  const list = element(
    "section",
    { class: "card fleet" },
    element("div", { class: "toolbar" }, search, pages.node),
    table,
    empty,
  );
  return element(
    "div",
    { class: "stack" },
    element("div", {}, element("h1", {}, "Fleet"), summary),
    tiles.node,
    element("div", { class: "columns" }, list, element("aside", { class: "stack" }, daemon.node)),
  );
}

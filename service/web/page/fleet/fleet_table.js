// The table of twins, whose headings sort it.

import { element } from "../common/dom.js";
import { UNKNOWN, formatDuration, formatNumber } from "../common/format.js";
import { alarmBadges, badge, patch, twinAddress } from "../common/widgets.js";

/** @typedef {import("./types.js").FleetRow} FleetRow */
/**
 * @typedef {object} Column
 * @property {string} sort What a first press on its heading sorts by.
 * @property {string} title
 * @property {[string, string]} ways That order and its reverse, in words.
 * @property {(twin: FleetRow) => import("../common/dom.js").Child[]} cell Empty for nothing.
 * @property {boolean} [number]
 * @property {string} [about]
 */

/** @param {string | null | undefined | false} text */
const aside = (text) => (text ? element("small", {}, text) : null);

/** @type {Column[]} */
const STANDING = [
  {
    sort: "id",
    title: "Twin",
    ways: ["A to Z", "Z to A"],
    cell: ({ id, found }) => [element("a", { href: twinAddress(id) }, id), aside(found)],
  },
  {
    sort: "model",
    title: "Model",
    ways: ["A to Z", "Z to A"],
    cell: ({ model, description }) => [model, aside(description)],
  },
  {
    sort: "status",
    title: "Status",
    ways: ["degraded first", "live first"],
    cell: ({ status }) => [badge(status)],
  },
  {
    sort: "urgency",
    title: "Alarms",
    ways: ["most urgent first", "least urgent first"],
    cell({ alarms, unjudged }) {
      const badges = alarmBadges(alarms, unjudged);
      return badges.length > 0 ? [element("span", { class: "badges" }, ...badges)] : [];
    },
  },
  {
    sort: "left",
    title: "Time left",
    ways: ["least first", "most first"],
    number: true,
    cell({ left, soonest, alarms }) {
      if (left === null) return [];
      const time = left < 1 ? "now" : formatDuration(left < 60 ? Math.round(left) : left);
      return [element("strong", {}, time), aside(alarms.length > 1 && soonest)];
    },
  },
];

/** @type {Column} */
const AGE = {
  sort: "-age",
  title: "Data age",
  ways: ["oldest first", "newest first"],
  number: true,
  cell: ({ age }) => [formatDuration(age)],
};

/**
 * @param {import("./types.js").Variable} variable
 * @returns {Column}
 */
function variableColumn({ name, unit, description }) {
  return {
    sort: `-values.${name}`,
    title: unit ? `${name} (${unit})` : name,
    about: unit === undefined ? "No twin has it" : description,
    ways: ["highest first", "lowest first"],
    number: true,
    cell({ values, units }) {
      if (!Object.hasOwn(values, name)) return [];
      if (values[name] === null) return [UNKNOWN];
      return [formatNumber(values[name]), unit === null && ` ${units[name]}`];
    },
  };
}

/** @param {string} sort */
const reversed = (sort) => (sort.startsWith("-") ? sort.slice(1) : `-${sort}`);

/**
 * @param {FleetRow} twin
 * @param {Column[]} columns
 */
function twinRow(twin, columns) {
  const cells = columns.map(({ sort, title, about, number, cell }) => {
    const parts = cell(twin);
    const [column, blank] = [/\w+/.exec(sort)?.[0], parts.length === 0];
    const label = [title, about].filter(Boolean).join(" · ");
    return element(
      "td",
      { class: number && "number", "data-column": column, "data-blank": blank },
      number && element("span", { class: "cell-label" }, label),
      ...parts,
    );
  });
  return element("tr", {}, ...cells);
}

/**
 * @param {(sort: string) => void} sortBy
 * @param {string | null} cameFrom The twin whose link gets the focus once the rows are there.
 */
export function fleetTable(sortBy, cameFrom) {
  const head = element("tr");
  const body = element("tbody");
  const table = element("table", { "aria-label": "Twins" }, element("thead", {}, head), body);
  const sorter = element("select", { class: "sorter", "aria-label": "Sort by" });
  sorter.addEventListener("change", () => sortBy(sorter.value));
  let order = "";

  /** @param {Column} column */
  function heading({ sort, title, about, number }) {
    const onclick = () => sortBy(order === sort ? reversed(sort) : sort);
    const button = element("button", { type: "button", onclick }, title);
    return element("th", { scope: "col", class: number && "number" }, button, aside(about));
  }

  /** @param {Column[]} columns */
  function showOrder(columns) {
    const focused = [...head.querySelectorAll("button")].findIndex((one) => one.matches(":focus"));
    const headings = columns.map(heading);
    columns.forEach(({ sort }, index) => {
      if (order !== sort && order !== reversed(sort)) return;
      headings[index].setAttribute("aria-sort", order.startsWith("-") ? "descending" : "ascending");
    });
    patch(head, headings);
    head.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    const options = columns.flatMap(({ sort, title, ways }) =>
      [sort, reversed(sort)].map((value, way) =>
        element("option", { value }, `${title}: ${ways[way]}`),
      ),
    );
    patch(sorter, options);
    if (sorter.value !== order) sorter.value = order;
  }

  /** @param {string | null | undefined} id */
  const linkTo = (id) => [...body.querySelectorAll("a")].find((link) => link.textContent === id);

  return {
    node: element("div", { class: "twins" }, table),
    sorter,
    /**
     * @param {import("./types.js").Fleet} fleet
     * @param {import("./settings.js").Settings} settings
     */
    update(fleet, { sort }) {
      const columns = [...STANDING, ...fleet.columns.map(variableColumn), AGE];
      order = sort;
      showOrder(columns);
      const focused = body.querySelector("a:focus")?.textContent;
      patch(body, fleet.twins.map((twin) => twinRow(twin, columns)));
      linkTo(focused)?.focus({ preventScroll: true }); // Its row may have moved.
      if (document.activeElement?.matches("main")) linkTo(cameFrom)?.focus();
      cameFrom = null;
    },
  };
}

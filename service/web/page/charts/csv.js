// The data in view as a CSV file: a line for each time at which any column has a value.

import { element } from "../common/dom.js";
import { fetchRange } from "./feed.js";
import { labelOf, pointsOf } from "./futures.js";

/** @typedef {import("../twin/types.js").Info} Info */
/** @typedef {import("../twin/types.js").Value} Value */
/** @typedef {{title: string, cells: [number, Value][]}} Column */

/** The most that the daemon gives. */
const POINTS = 5000;

/**
 * Text is quoted, and gets an apostrophe if a spreadsheet would take it for a formula.
 * @param {Value | undefined} value
 */
function cellOf(value) {
  if (typeof value !== "string") return `${value ?? ""}`;
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  // Where cells end at a semicolon or a tab, a spreadsheet heeds no quotes around these.
  return `"${text.replace(/([;\t\r\n])(?=[\s"]*[=+\-@])/g, "$1'").replaceAll('"', '""')}"`;
}

/**
 * @template {{time: number}} Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => Value | undefined} pick
 * @returns {Column}
 */
function column(title, items, pick) {
  return { title, cells: items.map((item) => [item.time, pick(item) ?? null]) };
}

/**
 * @param {Info} info
 * @param {string} name
 * @param {import("./record.js").TwinRecord} record
 * @param {import("./types.js").Outlook | null} outlook
 */
function columnsOf({ variables, signals }, name, { rows, readings }, outlook) {
  const unit = variables[name].unit ? ` [${variables[name].unit}]` : "";
  const columns = [column(name + unit, rows, ({ values }) => values[name])];
  if (rows.some(({ sd }) => sd[name])) {
    columns.push(column(`${name} sd${unit}`, rows, ({ sd }) => sd[name]));
  }
  for (const [signal, { role, variable }] of Object.entries(signals)) {
    if (variable !== name) continue;
    const own = readings.filter((reading) => reading.signal === signal);
    const kind = role === "reference" ? role : "reading";
    columns.push(column(`${signal} ${kind}${unit}`, own, ({ value }) => value));
    if (role === "sensor") columns.push(column(`${signal} refused`, own, (one) => +one.refused));
  }
  for (const kind of /** @type {const} */ (["baseline", "planned"])) {
    const points = outlook?.[kind] ? pointsOf(outlook[kind], name) : [];
    if (!outlook || points.length === 0) continue;
    const title = `${name} ${labelOf(outlook, kind).toLowerCase()}`;
    columns.push(
      column(`${title} 5%${unit}`, points, ({ low }) => low),
      column(`${title} median${unit}`, points, ({ value }) => value),
      column(`${title} 95%${unit}`, points, ({ high }) => high),
    );
  }
  return columns;
}

/**
 * @param {Column[]} columns
 * @param {import("./types.js").Range} range
 */
function csvOf(columns, { from, to }) {
  /** @type {Map<number, Value[][]>} A time has more lines if a column has more values at it. */
  const lines = new Map();
  columns.forEach(({ cells }, index) => {
    for (const [exact, value] of cells) {
      const time = Math.round(exact);
      if (time < from || time > to) continue;
      const at = lines.get(time) ?? [];
      lines.set(time, at);
      const free = at.find((line) => line[index] === undefined) ?? at[at.push([]) - 1];
      free[index] = value;
    }
  });
  const body = [...lines]
    .sort(([a], [b]) => a - b)
    .flatMap(([time, at]) =>
      at.map((line) => [new Date(time).toISOString(), ...columns.map((_, i) => cellOf(line[i]))]),
    );
  const head = ["time", ...columns.map(({ title }) => cellOf(title))];
  return [head, ...body].map((cells) => `${cells.join(",")}\r\n`).join("");
}

/**
 * Fetches the range as finely as the daemon gives it, and has the browser save it.
 * @param {Info} info
 * @param {string[]} names
 * @param {import("./types.js").Range} range
 * @param {import("./types.js").Outlook | null} outlook
 */
export async function downloadCsv(info, names, range, outlook) {
  const record = await fetchRange(info.id, range, POINTS);
  const columns = [
    ...names.flatMap((name) => columnsOf(info, name, record, outlook)),
    column("event", record.events, ({ event }) => event),
    column("subject", record.events, ({ subject }) => subject),
    column("message", record.events, ({ message }) => message),
  ];
  const id = info.id.replace(/[^\p{L}\p{N}_-]+/gu, "_").slice(0, 60);
  const start = new Date(range.from).toISOString().replace(/[-:]|\.\d+/g, "");
  const download = `${id}_${start}${record.thinned || record.lack ? "_thinned" : ""}.csv`;
  // By the byte order mark, a spreadsheet knows UTF-8.
  const file = new Blob(["\uFEFF", csvOf(columns, range)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

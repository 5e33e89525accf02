// Places a line's nodes in columns, in the order that parts pass them, and routes its links.

/** @import { Flow, FlowLink, FlowNode } from "../twin/types.js" */
/**
 * @typedef {FlowNode &
 *   {label: string, column: number, x: number, y: number, width: number}} Box
 */
/** @typedef {{link: FlowLink, path: string, label: {x: number, y: number}}} Route */

export const BOX_HEIGHT = 66;
const MACHINE_WIDTH = 100;
const STORE_WIDTH = 76;
const LETTER_WIDTH = 8;
/** A longer name is cut short. */
const MOST_LETTERS = 20;
const COLUMN_GAP = 40;
const ROW_PITCH = BOX_HEIGHT + 24;
const LANE_PITCH = 16;
const MARGIN = 24;
const BEND = 6;

/**
 * The names that can be reached from some others, the nearest first.
 * @param {string[]} starts
 * @param {Map<string, string[]>} next
 */
function reach(starts, next) {
  const seen = new Set(starts);
  for (const name of seen) next.get(name)?.forEach((to) => seen.add(to));
  return seen;
}

/**
 * What follows each node, less the links that close a loop. Links are taken in the order that
 * parts meet them, so it is the way back from rework that gives way, and never the main line.
 * @param {Flow} flow
 */
function forwardLinks({ nodes, links }) {
  const names = nodes.map(({ name }) => name);
  const graph = () => new Map(names.map((name) => [name, /** @type {string[]} */ ([])]));
  const usual = graph();
  for (const { from, to, on_failure } of links) if (!on_failure) usual.get(from)?.push(to);
  const fed = new Set(links.map(({ to }) => to));
  const starts = names.filter((name) => !fed.has(name));
  const met = [...new Set([...reach(starts, usual), ...names])];

  const forward = graph();
  /** @type {(from: string, to: string) => unknown} */
  const add = (from, to) => reach([to], forward).has(from) || forward.get(from)?.push(to);
  for (const from of met) usual.get(from)?.forEach((to) => add(from, to));
  for (const { from, to, on_failure } of links) if (on_failure) add(from, to);
  return forward;
}

/**
 * A box that is wide enough for its name, and has no place yet.
 * @param {FlowNode} node
 * @param {number} column
 */
function boxOf(node, column) {
  const { name, kind } = node;
  const label = name.length > MOST_LETTERS ? `${name.slice(0, MOST_LETTERS - 1)}…` : name;
  const least = kind === "machine" ? MACHINE_WIDTH : STORE_WIDTH;
  const width = Math.max(least, (label.length + 2) * LETTER_WIDTH);
  return { ...node, label, column, x: 0, y: 0, width };
}

/**
 * Each node stands one column after the last of those that feed it.
 * @param {Flow} flow
 */
function columnsOf(flow) {
  const forward = forwardLinks(flow);
  /** @type {Box[][]} */
  const columns = [];
  let left = flow.nodes;
  while (left.length > 0) {
    const fed = new Set(left.flatMap(({ name }) => forward.get(name) ?? []));
    const column = columns.length;
    const ready = left.filter(({ name }) => !fed.has(name));
    columns.push(ready.map((node) => boxOf(node, column)));
    left = left.filter(({ name }) => fed.has(name));
  }
  return columns;
}

/**
 * Gives the boxes their places. A column follows the order of its feeders, so that few links
 * cross, except that a queue which sends parts back goes last, next to the lanes.
 * @param {Box[][]} columns
 * @param {FlowLink[]} links
 */
function place(columns, links) {
  const rows = Math.max(...columns.map((column) => column.length));
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  const bottom = MARGIN + (rows - 1) * ROW_PITCH + BOX_HEIGHT;
  let x = MARGIN;
  for (const column of columns) {
    for (const box of column) {
      const feeders = links.flatMap(({ from, to }) => (to === box.name && boxes.get(from)) || []);
      const returns = links.some(({ from, to }) => from === box.name && boxes.has(to));
      box.y = returns ? bottom : feeders.reduce((sum, { y }) => sum + y / feeders.length, 0);
    }
    column.sort((a, b) => a.y - b.y);
    const width = Math.max(...column.map((box) => box.width));
    column.forEach((box, row) => {
      const y = MARGIN + (row + (rows - column.length) / 2) * ROW_PITCH;
      boxes.set(box.name, Object.assign(box, { x, y, width }));
    });
    x += width + COLUMN_GAP;
  }
  return { boxes, bottom, width: x - COLUMN_GAP + MARGIN };
}

/**
 * A curve from one column to the next.
 * @param {number[]} ends
 */
function curve([x0, y0, x1, y1]) {
  const x = (x0 + x1) / 2;
  const label = y0 === y1 ? { x: x + 6, y: y0 - 10 } : { x: x - 2, y: (y0 + y1) / 2 };
  return { path: `M${x0} ${y0}C${x} ${y0} ${x - 6} ${y1} ${x1 - 6} ${y1}H${x1}`, label };
}

/**
 * Down to a lane under all the boxes, along it either way, and up again.
 * @param {number[]} ends
 * @param {number} lane its y
 */
function detour([x0, y0, x1, y1], lane) {
  const [down, up] = [x0 + 10, x1 - 15];
  const turn = Math.sign(up - down) * BEND;
  const path = [
    `M${x0} ${y0}H${down - BEND}Q${down} ${y0} ${down} ${y0 + BEND}`,
    `V${lane - BEND}Q${down} ${lane} ${down + turn} ${lane}`,
    `H${up - turn}Q${up} ${lane} ${up} ${lane - BEND}`,
    `V${y1 + BEND}Q${up} ${y1} ${up + BEND} ${y1}H${x1}`,
  ].join("");
  return { path, label: { x: down + 5 * turn, y: lane } };
}

/** @param {Flow} flow */
export function layOut(flow) {
  const { boxes, bottom, width } = place(columnsOf(flow), flow.links);
  /** @type {Map<string, number>} */
  const lanes = new Map();
  /** @type {Route[]} */
  const routes = flow.links.map((link) => {
    const [from, to] = [link.from, link.to].map((name) => /** @type {Box} */ (boxes.get(name)));
    const adjacent = to.column === from.column + 1;
    const drop = BOX_HEIGHT / 2 + (adjacent && !link.on_failure ? 0 : 18);
    const ends = [from.x + from.width, from.y + drop, to.x, to.y + drop];
    if (adjacent) return { link, ...curve(ends) };
    // Links that leave one queue, or reach one queue for one reason, share a lane.
    const key = from.kind === "queue" ? `from ${from.name}` : `${link.on_failure} ${to.name}`;
    const lane = lanes.get(key) ?? bottom + (lanes.size + 1) * LANE_PITCH;
    lanes.set(key, lane);
    return { link, ...detour(ends, lane) };
  });
  const height = bottom + lanes.size * LANE_PITCH + MARGIN / 2;
  return { boxes: [...boxes.values()], routes, width, height };
}

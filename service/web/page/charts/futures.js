// What an outlook holds for one variable: a forecast's fan, or an input's plan or assumed future.

import { cutAtSeams, upward } from "./seams.js";

/** @typedef {import("./types.js").Outlook} Outlook */
/** @typedef {{time: number, low: number, value: number, high: number}} FanPoint */
/**
 * `basis` says in words where an input's future comes from.
 * @typedef {{kind: "baseline" | "planned", label: string, basis: string, points: FanPoint[]}} Fan
 */

const BASES = new Map([
  ["hold", "held as it is"],
  ["recent", "like its recent past"],
  ["repeat", "repeating its past"],
  ["file", "from its file"],
  ["topic", "from its topic"],
  ["plan", "as planned"],
  ["rule", "by a rule"],
]);

/**
 * @param {Outlook} outlook
 * @param {Fan["kind"]} kind
 */
export function labelOf(outlook, kind) {
  return kind === "baseline" ? "Do nothing" : (outlook.plannedLabel ?? "What-if");
}

/**
 * @param {import("./types.js").Run} run
 * @param {string} name
 * @returns {FanPoint[]}
 */
export function pointsOf({ time, after, values }, name) {
  const fan = values[name];
  if (!fan?.p50) return [];
  return after.flatMap((seconds, index) => {
    const [low, value, high] = [fan.p05[index], fan.p50[index], fan.p95[index]];
    return typeof low === "number" && typeof value === "number" && typeof high === "number"
      ? [{ time: Date.parse(time) + seconds * 1000, low, value, high }]
      : [];
  });
}

/**
 * @param {number} time
 * @param {number} value
 */
const exact = (time, value) => ({ time, low: value, value, high: value });

/**
 * The points with a plan's steps in their place, each at its own time and not the forecast's next.
 * A step that is not a plain number leaves the points as they are.
 * @param {FanPoint[]} points
 * @param {NonNullable<Outlook["plan"]>} plan
 * @param {string} name
 * @param {import("./types.js").Range} range Of the forecast.
 */
function withPlan(points, plan, name, { from, to }) {
  const steps = plan
    .filter(({ values }) => Object.hasOwn(values, name))
    .map(({ after, values }) => ({ time: from + 1000 * Math.max(0, after), value: values[name] }))
    .filter(({ time }) => time <= to)
    .sort((a, b) => a.time - b.time);
  if (steps.length === 0) return points;
  const lead = points.filter(({ time }) => time < steps[0].time);
  const joint = lead.slice(-1).map((point) => ({ ...point, time: steps[0].time }));
  const planned = steps.flatMap(({ time, value }, index) => {
    const end = steps[index + 1]?.time ?? to;
    return typeof value === "number"
      ? [exact(time, value), exact(end, value)]
      : points.filter((point) => point.time >= time && point.time <= end);
  });
  return [...lead, ...joint, ...planned];
}

/**
 * Each value held until the next.
 * @param {FanPoint[]} points
 */
function asSteps(points) {
  return points.flatMap((point, index) =>
    index === 0 ? [point] : [{ ...points[index - 1], time: point.time }, point],
  );
}

/**
 * A fan's pieces. There are several only where an angle goes round.
 * @param {FanPoint[]} points
 * @param {import("./seams.js").Turn | undefined} wrap
 */
function piecesOf(points, wrap) {
  const spreads = points.map(({ time, low, value, high }) => ({
    time,
    value,
    below: upward(low, value, wrap),
    above: upward(value, high, wrap),
  }));
  return cutAtSeams(spreads, wrap).map((piece) =>
    piece.map(({ time, value, below, above }) => ({
      time,
      low: value - below,
      value,
      high: value + above,
    })),
  );
}

/**
 * @param {Outlook | null} outlook
 * @param {string} name
 * @param {import("../twin/types.js").Variable} variable
 * @returns {Fan[]}
 */
export function fansOf(outlook, name, { role, words, wrap }) {
  if (!outlook || words) return [];
  return /** @type {const} */ (["baseline", "planned"]).flatMap((kind) => {
    const run = outlook[kind];
    if (!run) return [];
    let points = pointsOf(run, name);
    if (role === "input") {
      const from = Date.parse(run.time);
      const range = { from, to: from + 1000 * (run.after.at(-1) ?? 0) };
      const plan = (kind === "planned" && outlook.plan) || [];
      points = withPlan(asSteps(points), plan, name, range);
    }
    const [label, basis] = [labelOf(outlook, kind), BASES.get(run.assumes?.[name] ?? "") ?? ""];
    return piecesOf(points, wrap)
      .filter((piece) => piece.length > 0)
      .map((piece) => ({ kind, label, basis, points: piece }));
  });
}

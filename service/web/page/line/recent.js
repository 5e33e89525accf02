// How a line has done lately. Its own shares and means are since the start, so these are the
// differences between two rows of its history.

import { get, twinPath } from "../common/api.js";

/** @import { Info, State } from "../twin/types.js" */
/** @typedef {{time: string[], values: Record<string, import("../twin/types.js").Value[]>}} Rows */
/**
 * `active` is busy or failed, and `lately` whether it has been so in the window's last tenth.
 * @typedef {{busy: number, active: number, lately: boolean}} Shares
 */
/**
 * @typedef {object} Recent
 * @property {number | null} seconds The window's length; null if that is all since the start.
 * @property {number} hourly Parts into all the sinks.
 * @property {number} lull The seconds for which there has been none, if that is unusual; else 0.
 * @property {Map<string, Shares>} machines
 */

/** The window is the shortest of these in which the line usually makes so many parts. */
const WINDOWS_S = [60, 120, 300, 600, 1800, 3600, 4 * 3600, 86400];
const PARTS = 20;
const MOST_STEPS = 30;
const MOST_VALUES = 30000;
/** A lull is as long as this many parts usually take. */
const LULL_PARTS = 8;
/** A machine that mostly waits holds nothing up. */
const LEAST_ACTIVE = 0.5;

/** @type {(info: Info, kind: string) => string[]} */
const namesOf = (info, kind) =>
  (info.flow?.nodes ?? []).filter((node) => node.kind === kind).map(({ name }) => name);

/** @param {Info} info */
export const machinesOf = (info) => namesOf(info, "machine");

/** @type {(info: Info, values: State["values"]) => string[]} */
export const failedMachines = (info, values) =>
  machinesOf(info).filter((name) => values[`${name}.status`] === "failed");

/**
 * No machine works, and that is not merely for want of orders.
 * @param {Info} info
 * @param {State["values"]} values
 */
export function isStopped(info, values) {
  const statuses = machinesOf(info).map((name) => values[`${name}.status`]);
  return !statuses.includes("busy") && statuses.some((status) => status !== "idle");
}

/**
 * The machine that has least waited for the others, of those that may hold the line up now.
 * @param {Info} info
 * @param {State["values"]} values
 * @param {Recent} recent
 */
export function bottleneckOf(info, values, { machines }) {
  const stopped = isStopped(info, values);
  const candidates = [...machines].filter(([name, { active, lately }]) =>
    stopped ? values[`${name}.status`] === "failed" : lately && active >= LEAST_ACTIVE,
  );
  return candidates.sort(([, a], [, b]) => b.active - a.active)[0]?.[0] ?? null;
}

/**
 * Its parts a second while it runs. A stop lowers `throughput`, but must not lengthen the window.
 * @param {Info} info
 * @param {(name: string) => number} of A variable's latest value.
 */
function usualPace(info, of) {
  const machines = machinesOf(info);
  const down = machines.map((name) => of(`${name}.failed_share`) + of(`${name}.off_share`));
  const busy = machines.map((name) => of(`${name}.utilization`));
  return of("throughput") / Math.max(1 - down.reduce((a, b) => a + b, 0), ...busy);
}

/**
 * @param {Info} info
 * @param {Rows} rows
 * @returns {Recent | null}
 */
function recentOf(info, { time, values }) {
  const last = time.length - 1;
  if (last < 0) return null;
  /** @type {(name: string, row: number) => number} */
  const at = (name, row) => Number(values[name][row] ?? NaN);
  const sinks = namesOf(info, "sink");
  const parts = time.map((_, row) => sinks.reduce((sum, to) => sum + at(`${to}.count`, row), 0));
  const ago = time.map((stamp) => (Date.parse(time[last]) - Date.parse(stamp)) / 1000);
  const pace = at("throughput", last);
  // How long it has run shows only once it has made a part. Rows from before that start are of a
  // line that has since been reset.
  const age = parts[last] / pace;
  const first = ago.findIndex((back, row) => back > 0 && back <= age && parts[row] >= 0);

  /** @type {(name: string, row: number) => number} From that row on, or from the start. */
  function share(name, row) {
    if (row < 0) return at(name, last);
    const seconds = at(name, last) * age - at(name, row) * (age - ago[row]);
    return Math.min(1, Math.max(0, seconds / ago[row]));
  }
  /** @type {(name: string, row: number) => number} */
  const active = (name, row) =>
    share(`${name}.utilization`, row) + share(`${name}.failed_share`, row);
  const tenth = first < 0 ? first : last - Math.ceil((last - first) / 10);
  /** @type {(name: string) => [string, Shares]} */
  const sharesOf = (name) => [
    name,
    {
      busy: share(`${name}.utilization`, first),
      active: active(name, first),
      lately: active(name, tenth) > 0.01,
    },
  ];
  const machines = new Map(machinesOf(info).map(sharesOf));
  if (first < 0) return { seconds: null, hourly: 3600 * pace, lull: 0, machines };
  const hourly = (3600 * Math.max(0, parts[last] - parts[first])) / ago[first];
  const lull = ago[parts.indexOf(parts[last], first)];
  const unusual = lull * usualPace(info, (name) => at(name, last)) >= LULL_PARTS;
  return { seconds: ago[first], hourly, lull: unusual ? lull : 0, machines };
}

/**
 * @param {Info} info
 * @param {State} state
 * @param {boolean} stored Whether there is a past before the rollback window.
 */
function historyPath(info, { time, values }, stored) {
  const pace = usualPace(info, (name) => Number(values[name]));
  const enough = WINDOWS_S.find((seconds) => seconds * pace >= PARTS);
  const wanted = enough ?? Math.max(...WINDOWS_S);
  const window = 1000 * (stored ? wanted : Math.min(wanted, Math.ceil(info.rollback) || wanted));
  const room = Math.floor(MOST_VALUES / Object.keys(info.variables).length);
  const steps = [MOST_STEPS, 10, 5].find((count) => count <= room) ?? 2;
  const [to, step] = [Date.parse(time), Math.floor(window / steps)];
  const [start, end] = [to - steps * step, to].map((each) => new Date(each).toISOString());
  return twinPath(info.id, `history?from=${start}&to=${end}&step=${step}ms`);
}

/**
 * The figures as of a state, or null if the daemon does not give them.
 * @param {Info} info
 * @param {State} state
 * @param {boolean} stored
 */
export async function fetchRecent(info, state, stored) {
  if (state.status === "waiting") return null;
  const rows = await get(historyPath(info, state, stored)).catch(() => null);
  return rows && recentOf(info, rows);
}

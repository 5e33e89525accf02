// The daemon's payloads, as docs/topics.md and docs/http.md describe them. Times are ISO 8601.

/** @typedef {number | string | null} Value */
/** @typedef {Record<string, number>} Counts */
/** @typedef {{role: string, unit?: string, words?: string[], wrap?: [number, number]}} Variable */
/** @typedef {{name: string, kind: string, capacity?: number}} FlowNode */
/** @typedef {{from: string, to: string, chance?: number, on_failure?: boolean}} FlowLink */
/** @typedef {{nodes: FlowNode[], links: FlowLink[]}} Flow */

/**
 * @typedef {object} Info
 * @property {string} id
 * @property {string} model
 * @property {string} [description]
 * @property {Record<string, Variable>} variables
 * @property {Record<string, {role: string, variable: string}>} signals
 * @property {number} rollback
 * @property {number} publish
 * @property {string[]} alarms
 * @property {Record<string, Variable & {value: Value}>} settable
 * @property {Flow} [flow]
 */

/**
 * @typedef {object} State
 * @property {string} id
 * @property {string} time
 * @property {string} status
 * @property {Record<string, Value>} values
 * @property {Record<string, number | null>} sd
 * @property {Record<string, {status: string, age: number | null}>} signals
 * @property {Record<string, Alarm>} [alarms]
 */

/** @typedef {{active: boolean | null, judged?: boolean, age?: number | null}} Alarm */

/** @typedef {Record<"mean" | "p05" | "p50" | "p95", (number | null)[]>} Fan */
/** @typedef {Record<"probability" | "p05" | "p50" | "p95" | "at_end", number | null>} Watch */

/**
 * @typedef {object} Forecast
 * @property {string} time
 * @property {number[]} after
 * @property {number} members
 * @property {number} diverged
 * @property {string} [divergence]
 * @property {Record<string, Fan>} values
 * @property {Record<string, Watch>} watch
 */

/**
 * @typedef {object} Outlook What the what-if panel asks the charts to draw.
 * @property {Forecast} baseline
 * @property {Forecast | null} planned
 * @property {{variable: string, value: number} | null} [threshold]
 */

/**
 * @typedef {object} History
 * @property {string[]} time
 * @property {Record<string, Value[]>} values
 * @property {Record<string, (number | null)[]>} sd
 */

/** @typedef {{time: string, event: string, subject: string, message: string}} TwinEvent */

/**
 * @typedef {object} Happenings
 * @property {Record<string, {time: string[], value: Value[], refused: boolean[]}>} readings
 * @property {TwinEvent[]} events
 * @property {{signal: string, from: string, to: string | null}[]} dropouts
 * @property {string | null} settled
 * @property {Counts} counts
 */

/** @typedef {History & Happenings} ChartReply */

/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} version
 * @property {boolean} connected
 * @property {boolean} allow_set
 * @property {number} twins
 * @property {number} lag
 * @property {string} [store]
 * @property {string} [shard]
 * @property {Counts} counts
 */

/**
 * @typedef {{id: string, model: string, status: string, age: number | null,
 *   alarms: string[], unjudged: string[]}} FleetRow
 */
/**
 * @typedef {"total" | "matching" | "live" | "degraded" | "waiting" | "alarmed"
 *   | "unjudged"} FleetCount
 */
/** @typedef {Record<FleetCount, number> & {twins: FleetRow[]}} Fleet */

/** @typedef {{node: HTMLElement, update: (state: State) => void}} Panel */

export {};

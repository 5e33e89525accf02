// The reply to `chart`. Times are ISO 8601.

/** @import { Counts, Value } from "../twin/types.js" */

/** @typedef {{time: string, event: string, subject: string, message: string}} TwinEvent */

/**
 * @typedef {object} Cause All but its name and probability are absent for `unknown`.
 * @property {string} name
 * @property {number} probability
 * @property {number} [from]
 * @property {number} [to]
 * @property {number} [sd]
 * @property {string} [since]
 * @property {number} [over]
 */

/** @typedef {TwinEvent & {causes: Cause[]}} Diagnosis */

/**
 * @typedef {object} ChartReply
 * @property {string[]} time
 * @property {Record<string, Value[]>} values
 * @property {Record<string, (number | null)[]>} sd
 * @property {Record<string, {time: string[], value: Value[], refused: boolean[]}>} readings
 * @property {TwinEvent[]} events
 * @property {number} events_left_out
 * @property {{signal: string, from: string, to: string | null}[]} dropouts
 * @property {Diagnosis | null} diagnosis
 * @property {string} now
 * @property {string} settled
 * @property {string} remembered
 * @property {number} slot
 * @property {boolean} thinned
 * @property {string} [warning]
 * @property {Counts} counts
 */

/** @typedef {import("../questions/types.js").Forecast & {assumes?: Record<string, string>}} Run */

/**
 * @typedef {object} Outlook The futures that the charts are asked to draw.
 * @property {Run} baseline
 * @property {Run | null} planned
 * @property {{variable: string, value: number} | null} [threshold]
 * @property {string} [plannedLabel]
 * @property {{after: number, values: Record<string, unknown>}[]} [plan] From `planned.time`.
 */

/** @typedef {{from: number, to: number}} Range In ms. */

export {};

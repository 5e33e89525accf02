// The replies to `chart` and `history`. Times are ISO 8601.

/** @import { Counts, Value } from "../twin/types.js" */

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

export {};

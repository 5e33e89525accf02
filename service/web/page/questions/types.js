// The replies to forecasts and advice, and what the forms make of them. Times are ISO 8601.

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
 * @property {Record<string, string>} assumes
 * @property {Record<string, (number | null)[]>} [futures]
 * @property {string[]} [warnings]
 * @property {{forecasts: number, coverage: number} | null} track_record
 */

/** @typedef {{after: number, values: Record<string, number | string>}} Step */

/**
 * @typedef {object} Advice
 * @property {boolean} feasible
 * @property {Step[]} plan
 * @property {Record<keyof Fan, number | null> | null} objective
 * @property {Record<string, {probability: number}>} require
 * @property {Forecast} forecast
 */

/**
 * @typedef {object} Outlook What the what-if panel asks the charts to draw.
 * @property {Forecast} baseline
 * @property {Forecast | null} planned
 * @property {{variable: string, value: number} | null} [threshold]
 * @property {string} [plannedLabel]
 * @property {{after: number, values: Record<string, number>}[]} [plan] From `planned.time`.
 */

/**
 * @typedef {object} Answer
 * @property {string} question in words
 * @property {string[]} notes on how the form was understood
 * @property {import("../common/dom.js").Child[]} cards
 * @property {Outlook} outlook with the forecasts as they came
 * @property {Step[]} plan
 */

/**
 * @typedef {object} FormContext What a form works with.
 * @property {import("./subject.js").Subject} subject
 * @property {Promise<string>} suited The default horizon.
 * @property {(outlook: Outlook | null) => void} show
 * @property {AbortSignal} signal Aborts when the view is left.
 */

export {};

// The replies to forecasts. Times are ISO 8601.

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

export {};

// The reply to `api/twins`.

/**
 * @typedef {object} FleetRow
 * @property {string} id
 * @property {string} model
 * @property {string} description
 * @property {string} status
 * @property {number | null} age
 * @property {string[]} alarms
 * @property {string[]} unjudged
 * @property {number | null} left Seconds until the condition of the alarm `soonest`.
 * @property {string | null} soonest
 * @property {Record<string, number | string | null>} values
 * @property {Record<string, string>} units
 * @property {string} [found] The signal or variable in which the search was found.
 */
/**
 * Its unit is null if it differs between twins, and absent if no twin has it.
 * @typedef {{name: string, unit?: string | null, description?: string}} Variable
 */
/**
 * @typedef {"total" | "matching" | "live" | "degraded" | "waiting" | "alarmed"
 *   | "unjudged"} FleetCount
 */
/** @typedef {Record<FleetCount, number> & {twins: FleetRow[], columns: Variable[]}} Fleet */

export {};

// The reply to `api/twins`.

/**
 * @typedef {{id: string, model: string, status: string, age: number | null,
 *   alarms: string[], unjudged: string[]}} FleetRow
 */
/**
 * @typedef {"total" | "matching" | "live" | "degraded" | "waiting" | "alarmed"
 *   | "unjudged"} FleetCount
 */
/** @typedef {Record<FleetCount, number> & {twins: FleetRow[]}} Fleet */

export {};

// A twin's info and state, as its topics have them. Times are ISO 8601.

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

/** @typedef {{node: HTMLElement, update: (state: State) => void}} Panel */

export {};

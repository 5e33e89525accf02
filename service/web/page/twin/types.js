// A twin's info and state, as its topics have them. Times are ISO 8601.

/** @typedef {number | string | null} Value */
/** @typedef {Record<string, number>} Counts */
/**
 * @typedef {{role: string, unit?: string, description?: string, words?: string[],
 *   wrap?: [number, number]}} Variable
 */
/** @typedef {{name: string, kind: string, capacity?: number}} FlowNode */
/** @typedef {{from: string, to: string, chance?: number, on_failure?: boolean}} FlowLink */
/** @typedef {{nodes: FlowNode[], links: FlowLink[]}} Flow */

/**
 * @typedef {object} Info
 * @property {string} id
 * @property {string} model
 * @property {string} [description]
 * @property {Record<string, Variable>} variables
 * @property {Record<string, {role: string, variable: string, unit?: string}>} signals
 * @property {number} rollback
 * @property {number} publish
 * @property {string[]} alarms
 * @property {Record<string, Variable & {value: Value}>} settable
 * @property {Flow} [flow]
 * @property {Record<string, Fault>} [faults]
 */

/**
 * @typedef {object} State
 * @property {string} id
 * @property {string} time
 * @property {string} status
 * @property {Record<string, Value>} values
 * @property {Record<string, number | null>} sd
 * @property {Record<string, Signal>} signals
 * @property {number} [behind]
 * @property {Record<string, Alarm>} [alarms]
 */

/**
 * @typedef {{status: string, age: number | null, noise?: number | null,
 *   nis?: number | null}} Signal
 */
/**
 * @typedef {{active: boolean | null, judged?: boolean, age?: number | null,
 *   probability?: number, in?: number | null}} Alarm
 */

/** @typedef {{parameter?: string, signal?: string, kind?: string}} Fault */
/**
 * @typedef {{name: string, probability: number, from?: number, to?: number, sd?: number,
 *   since?: string, over?: number}} Cause
 */
/** @typedef {{time: string, message: string, causes: Cause[]}} Diagnosis */

/**
 * A sensor's part of the reply to `trust`.
 * @typedef {{noise: string, time: string[], residual: (number | null)[], z: (number | null)[],
 *   refused: boolean[]}} Residuals
 */
/** @typedef {{forecasts: number, coverage: number}} TrackRecord */
/**
 * @typedef {{complete: boolean, track_record: TrackRecord | null,
 *   sensors: Record<string, Residuals>}} Evidence
 */

/** @typedef {{node: HTMLElement, update: (state: State) => void}} Panel */

export {};

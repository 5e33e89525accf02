// The daemon's status.

/** @import { Counts } from "../twin/types.js" */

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

export {};

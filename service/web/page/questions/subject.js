// The twin that the forms ask about: what it has, and how it stands now.

import { get, twinPath } from "../common/api.js";
import { poll } from "../common/poll.js";
import { amount } from "./words.js";

/** @import { Info, State, Value } from "../twin/types.js" */
/** @typedef {{role: string, unit: string, description: string, words?: string[]}} About */

/** A `set` may change a parameter, and no state message tells of that. */
const SETTINGS_MS = 10_000;
/** The capacity of a queue that has none. */
const UNLIMITED = 100_000;

/** @type {Record<string, Partial<About>>} By the end of their names. */
const OF_A_LINE = {
  cycle: { unit: "s", description: "Mean time for a part" },
  every: { unit: "s", description: "Mean time between parts" },
  capacity: { unit: "parts", description: "Most parts that can wait" },
  length: { unit: "parts" },
  count: { unit: "parts" },
};

export class Subject {
  /** @type {State | null} */
  state = null;
  /** @type {Map<string, number | null>} This asset's own values of what no state message has. */
  #settings = new Map();
  /** @type {Set<() => string>} Each gives a name whose value is on show. */
  shown = new Set();
  /** Sends `change` whenever a present value may have. */
  changes = new EventTarget();
  #heard = 0;

  /**
   * @param {Info} info
   * @param {AbortSignal} signal
   */
  constructor(info, signal) {
    this.info = info;
    /** @type {Map<string, About>} */
    this.all = new Map();
    for (const [name, given] of Object.entries({ ...info.variables, ...info.settable })) {
      const usual = info.flow ? OF_A_LINE[name.slice(name.lastIndexOf(".") + 1)] : undefined;
      const { role, unit, words, description } = /** @type {About} */ (given);
      this.all.set(name, {
        role,
        words,
        unit: (unit !== "1" && unit) || (usual?.unit ?? ""),
        description: description ?? usual?.description ?? "",
      });
    }
    /** Fetches the settings that are on show. */
    this.lookUp = poll(() => this.#fetchSettings(), SETTINGS_MS, signal);
  }

  async #fetchSettings() {
    for (const name of new Set([...this.shown].map((named) => named()))) {
      if (!Object.hasOwn(this.info.settable, name)) continue;
      this.#settings.set(name, await this.setting(name));
      this.changes.dispatchEvent(new Event("change"));
    }
  }

  /**
   * Null if the daemon cannot say now.
   * @param {string} name one of the info's `settable`
   * @returns {Promise<number | null>}
   */
  async setting(name) {
    const path = twinPath(this.info.id, `state?setting=${encodeURIComponent(name)}`);
    return (await get(path).catch(() => null))?.setting ?? null;
  }

  /**
   * The inputs at this moment. The last that were published may be a whole period old.
   * @returns {Promise<State["values"]>}
   */
  async inputs() {
    const last = this.state;
    const state = await get(twinPath(this.info.id, "state")).catch(() => last);
    return Object.fromEntries(this.numeric(["input"]).map((name) => [name, state?.values[name]]));
  }

  /** @param {State} state */
  update(state) {
    this.state = state;
    this.#heard = Date.now();
    this.changes.dispatchEvent(new Event("change"));
  }

  /** The twin's clock in ms, which goes on between its states. */
  now() {
    return (Date.parse(this.state?.time ?? "") || this.#heard) + Date.now() - this.#heard;
  }

  /**
   * @param {string} name
   * @returns {Value}
   */
  present(name) {
    return this.#settings.get(name) ?? this.state?.values[name] ?? null;
  }

  /** @param {string} name */
  unit(name) {
    return this.all.get(name)?.unit ?? "";
  }

  /** @param {string} name */
  isCapacity(name) {
    return Boolean(this.info.flow) && name.endsWith(".capacity");
  }

  /**
   * Such as "Supply voltage · now 12 V".
   * @param {string} name
   */
  summary(name) {
    const [value, unit] = [this.present(name), this.unit(name)];
    const unlimited = this.isCapacity(name) && value === UNLIMITED;
    const now = `now ${unlimited ? "unlimited" : amount(value, unit)}`;
    const parts = [this.all.get(name)?.description, value === null ? unit && `in ${unit}` : now];
    return parts.filter(Boolean).join(" · ");
  }

  /**
   * The names with any of these roles, in their order, that a plan can set.
   * @param {string[]} roles
   */
  settable(roles) {
    const { flow, settable } = this.info;
    return this.#named(roles).filter(
      (name) => !flow || Object.hasOwn(settable, name) || name.endsWith(".status"),
    );
  }

  /**
   * Those that are numbers, and that the twin publishes.
   * @param {string[]} roles
   */
  numeric(roles) {
    const { variables } = this.info;
    return this.#named(roles).filter(
      (name) => Object.hasOwn(variables, name) && !variables[name].words,
    );
  }

  /** @param {string[]} roles */
  #named(roles) {
    const names = [...this.all.keys()];
    return roles.flatMap((role) => names.filter((name) => this.all.get(name)?.role === role));
  }

  /** What is likeliest to be asked about: a line's output, or what is measured. */
  chief() {
    const sink = this.info.flow?.nodes.find(({ kind }) => kind === "sink");
    const sensor = Object.values(this.info.signals).find(({ role }) => role === "sensor");
    return sink ? `${sink.name}.count` : sensor?.variable;
  }

  /**
   * The name as an expression writes it.
   * @param {string} name
   */
  term(name) {
    return this.info.flow || /^[A-Za-z_][\w.]*$/.test(name) ? name : `\`${name}\``;
  }
}

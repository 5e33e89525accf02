// What the evidence on a twin comes to, in words. Nothing is called sound for want of a sign that
// it is not.

import { formatCount, formatDuration, formatNumber, formatPercent } from "../common/format.js";

/** @import { Evidence, Residuals, Signal, State, TrackRecord } from "./types.js" */
/** @typedef {{tone: "good" | "muted" | "warn" | "bad", text: string}} Finding */

/** In sd. An honest twin keeps 95% of its residuals within it. */
export const BAND = 2;
const FEWEST_READINGS = 20;
const FEWEST_FORECASTS = 20;
/** Bounds on the NIS. Its root is how many times larger the misses are than they should be. */
const NIS = { low: 0.25, high: 2, wild: 9 };
const MOST_OUTSIDE = 0.25;
/** A mean residual counts as a lean from this many sd, if chance could hardly give it. */
const LEAN = 0.75;
const CLAIMED_COVERAGE = 0.9;
/** For so long after a diagnosis, a good fit may only mean that the twin has bent to the fault. */
const SHAKEN_S = 3600;

/**
 * The NIS in words.
 * @param {number} nis
 */
function missesOf(nis) {
  const times = formatNumber(Math.sqrt(nis), 2);
  if (nis > NIS.high) return `misses its readings by ${times} times as much as it expects`;
  if (nis < NIS.low) return "misses its readings by less than it expects, so its bands are wide";
  return "misses its readings by about as much as it expects";
}

/**
 * @param {Signal} signal
 * @param {Residuals} residuals
 * @returns {Finding}
 */
export function judgeSensor({ status, age, nis }, { z, refused }) {
  if (status === "waiting") return { tone: "muted", text: "No reading has come yet" };
  if (status === "faulty") return { tone: "bad", text: "Its readings are not believed" };
  if (status !== "ok") return { tone: "warn", text: `Silent for ${formatDuration(age)}` };
  if (z.length < FEWEST_READINGS || typeof nis !== "number") {
    return { tone: "muted", text: `Too few readings to judge (${z.length})` };
  }
  const misses = `The twin ${missesOf(nis)}`;
  if (nis > NIS.high) return { tone: nis > NIS.wild ? "bad" : "warn", text: misses };
  const outside = z.filter((one, i) => refused[i] || Math.abs(one ?? 0) > BAND).length / z.length;
  if (outside > MOST_OUTSIDE) {
    return { tone: "warn", text: `${formatPercent(outside)} of its readings are outside the band` };
  }
  const lean = z.map((one, i) => (refused[i] ? 0 : (one ?? 0))).reduce((a, b) => a + b) / z.length;
  if (Math.abs(lean) > Math.max(LEAN, 4 / Math.sqrt(z.length))) {
    return { tone: "warn", text: `It keeps reading ${lean > 0 ? "above" : "below"} the twin` };
  }
  return { tone: "good", text: misses };
}

/**
 * @param {TrackRecord | null} track
 * @returns {Finding}
 */
export function judgeForecasts(track) {
  if (!track || track.forecasts < FEWEST_FORECASTS) {
    const scored = track ? `, with only ${track.forecasts} scored` : "";
    return { tone: "muted", text: `The twin is too young to know how its forecasts hold${scored}` };
  }
  const { forecasts, coverage } = track;
  const luck = 2 * Math.sqrt((CLAIMED_COVERAGE * (1 - CLAIMED_COVERAGE)) / forecasts);
  const held = coverage >= CLAIMED_COVERAGE - Math.max(0.1, luck);
  const share = `${held ? "" : "Only "}${formatPercent(coverage)}`;
  const scored = `${formatCount(forecasts)} scored`;
  const text = `${share} of its recent forecasts held, where 90% should (${scored})`;
  return { tone: held ? "good" : "warn", text };
}

/**
 * All that speaks against a twin, or is not known of it.
 * @param {State} state
 * @param {Evidence} evidence
 * @param {string | undefined} diagnosed When its latest diagnosis was made.
 * @returns {Finding[]}
 */
function doubtsOf(state, { complete, sensors, track_record }, diagnosed) {
  /** @type {Finding[]} */
  const doubts = [];
  if (state.behind) {
    doubts.push({ tone: "bad", text: `It is ${formatDuration(state.behind)} behind` });
  }
  if (diagnosed && Date.parse(state.time) - Date.parse(diagnosed) < 1000 * SHAKEN_S) {
    doubts.push({ tone: "warn", text: "The asset has lately stopped following its model" });
  }
  if (Object.keys(sensors).length === 0) {
    return [...doubts, { tone: "muted", text: "No sensor corrects it, so nothing checks it" }];
  }
  if (!complete) doubts.push({ tone: "muted", text: "It is too slow to replay for this page" });
  for (const [name, residuals] of Object.entries(sensors)) {
    if (!state.signals[name]) continue;
    const { tone, text } = judgeSensor(state.signals[name], residuals);
    doubts.push({ tone, text: `${name}: ${text[0].toLowerCase()}${text.slice(1)}` });
  }
  if (state.status === "degraded") doubts.push({ tone: "warn", text: "A signal is missing" });
  return [...doubts, judgeForecasts(track_record)];
}

const HEADLINES = /** @type {const} */ ([
  ["bad", "Do not rely on it now"],
  ["warn", "Use it with care"],
  ["muted", "Not proven"],
]);

/**
 * The one verdict, with its weightiest reason.
 * @param {State | null} state
 * @param {Evidence | null} evidence
 * @param {string | undefined} diagnosed
 * @returns {Finding & {headline: string}}
 */
export function judgeTwin(state, evidence, diagnosed) {
  if (!state || !evidence) {
    return { tone: "muted", headline: "Not known", text: "The daemon has not given its evidence" };
  }
  const doubts = doubtsOf(state, evidence, diagnosed);
  for (const [tone, headline] of HEADLINES) {
    const reason = doubts.find((doubt) => doubt.tone === tone);
    if (reason) return { ...reason, headline };
  }
  const text = "It foresees every sensor as well as it claims, and its forecasts have held";
  return { tone: "good", headline: "Borne out so far", text };
}

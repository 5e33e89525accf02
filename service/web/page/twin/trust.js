// "How far to trust this twin": a verdict, and under it each sensor's residuals and the forecasts'
// track record.

import { get, twinPath } from "../common/api.js";
import { element, setText, svg } from "../common/dom.js";
import { formatDuration, formatNumber } from "../common/format.js";
import { poll } from "../common/poll.js";
import { patch } from "../common/widgets.js";
import { BAND, judgeForecasts, judgeSensor, judgeTwin } from "./verdict.js";
import { aboutSignal, described } from "./words.js";

/** @import { Diagnosis, Evidence, Info, Residuals, Signal, State } from "./types.js" */

const EVIDENCE_MS = 2000;
const MOST_SENSORS = 12;
const WORST_FIRST = ["bad", "warn", "muted", "good"];
/** The plot's reach, in sd. What is further out is drawn at its edge. */
const REACH = 4.5;

/**
 * Each residual over the sd that the twin gave it, in the order of the readings.
 * @param {string} name
 * @param {Residuals} residuals
 */
function residualPlot(name, { z, refused }) {
  /** @param {number} sds */
  const height = (sds) => `${50 - (45 * Math.max(-REACH, Math.min(REACH, sds))) / REACH}%`;
  const dots = z.map((one, i) => {
    const style = refused[i] ? "refused" : Math.abs(one ?? 0) > BAND ? "outside" : "inside";
    const cx = `${2 + (96 * (i + 0.5)) / z.length}%`;
    return svg("circle", { class: style, cx, cy: height(one ?? REACH), r: 2 });
  });
  const inside = dots.filter((dot) => dot.classList.contains("inside")).length;
  const label = `Residuals of ${name}: ${inside} of ${z.length} within ± ${BAND} sd`;
  return svg(
    "svg",
    { class: "residuals", role: "img", "aria-label": label },
    svg("rect", { y: height(BAND), width: "100%", height: `${(90 * BAND) / REACH}%` }),
    svg("line", { x2: "100%", y1: "50%", y2: "50%" }),
    ...dots,
  );
}

/**
 * @param {Signal} signal
 * @param {Residuals} residuals
 * @param {string} unit
 */
function sensorFigures({ noise, nis }, { noise: origin, time, residual, refused }, unit) {
  /** @param {number} size */
  const amount = (size) => `${formatNumber(size, 3)} ${unit}`.trim();
  const believed = residual.filter((_, i) => !refused[i]).map(Number);
  const seconds = (Date.parse(time[time.length - 1]) - Date.parse(time[0])) / 1000;
  const figures = [
    typeof noise === "number" ? `Noise ${amount(noise)}, ${origin}` : "Noise not learned yet",
    believed.length > 0 &&
      `Typical miss ${amount(Math.hypot(...believed) / Math.sqrt(believed.length))}`,
    time.length > 0 && typeof nis === "number" && `NIS ${formatNumber(nis, 2)}`,
    time.length > 1 && `${time.length} readings in ${formatDuration(seconds)}`,
  ];
  return figures.flatMap((text) => (text ? element("span", {}, text) : []));
}

/**
 * The sensors that give most cause for doubt.
 * @param {Info} info
 * @param {State} state
 * @param {Evidence} evidence
 */
function sensorTiles(info, state, { sensors }) {
  return Object.keys(sensors)
    .filter((name) => state.signals[name])
    .map((name) => ({ name, ...judgeSensor(state.signals[name], sensors[name]) }))
    .sort((a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone))
    .slice(0, MOST_SENSORS)
    .map(({ name, tone, text }) => {
      const { unit, description } = aboutSignal(info, name);
      const figures = sensorFigures(state.signals[name], sensors[name], unit);
      return element(
        "li",
        { "data-sensor": name },
        element("h3", {}, described(name, description)),
        residualPlot(name, sensors[name]),
        element("p", { class: `finding ${tone}` }, `${text}.`),
        element("p", { class: "muted figures" }, ...figures),
      );
    });
}

/**
 * @param {Info} info
 * @param {AbortSignal} signal Aborts when the view is left.
 */
export function trustCard(info, signal) {
  const [brief, headline, reason] = [element("span"), element("strong"), element("span")];
  const verdict = element("p", {}, headline, " ", reason);
  const tiles = element("ul", { class: "sensors" });
  const [key, record] = [element("p", { class: "muted figures" }), element("p")];
  const details = element(
    "div",
    { class: "stack", hidden: true },
    element("div", {}, tiles, key),
    element(
      "div",
      {},
      element("h3", {}, "Forecasts"),
      record,
      element(
        "p",
        { class: "muted figures" },
        "A forecast holds if the reading falls in its 5–95% band, given the inputs that came. " +
          "A model of over 200 states keeps no record.",
      ),
    ),
  );
  /** @type {State | null} */
  let state = null;
  /** @type {Evidence | null} */
  let evidence = null;
  /** @type {string | undefined} */
  let diagnosed;

  function showVerdict() {
    const judged = judgeTwin(state, evidence, diagnosed);
    setText(brief, `Trust: ${judged.headline.toLowerCase()}`);
    setText(headline, `${judged.headline}.`);
    setText(reason, `${judged.text}.`);
    brief.className = `finding ${judged.tone}`;
    verdict.className = `verdict ${judged.tone}`;
  }

  function showEvidence() {
    const count = Object.keys(evidence?.sensors ?? {}).length;
    details.hidden = !state || count === 0;
    if (!state || !evidence) return;
    patch(tiles, sensorTiles(info, state, evidence));
    const some = count > MOST_SENSORS ? ` These are the worst ${MOST_SENSORS} of ${count}.` : "";
    setText(
      key,
      "A dot is a reading less what the twin expected before it. " +
        `19 in 20 should be in the band, ± ${BAND} sd. Red ones were refused.${some}`,
    );
    const { tone, text } = judgeForecasts(evidence.track_record);
    setText(record, evidence.complete ? `${text}.` : "Their record could not be worked out.");
    record.className = `finding ${tone}`;
  }

  async function refresh() {
    evidence = await get(twinPath(info.id, "trust")).catch(() => null);
    showVerdict();
    showEvidence();
  }

  showVerdict();
  poll(refresh, EVIDENCE_MS, signal);
  const title = "How far to trust this twin";
  return {
    node: element(
      "section",
      { class: "card trust", "aria-label": title },
      element("h2", {}, title),
      element("div", { class: "stack" }, verdict, details),
    ),
    /** The verdict in a few words, for the head of the view. */
    verdict: brief,
    /** @param {State} latest */
    update(latest) {
      const first = !state;
      state = latest;
      showVerdict();
      if (first) showEvidence();
    },
    /** @param {{record: unknown, diagnosis?: Diagnosis | null}} feed */
    showFeed(feed) {
      diagnosed = feed.diagnosis?.time;
    },
  };
}

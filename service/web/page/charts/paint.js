// Paints what lies under a chart's estimate: dropouts, marks, readings, references and forecasts.

import { toneOf } from "../common/widgets.js";

/** @typedef {import("./plot.js").Plot} Plot */
/** @typedef {{time: number, value: number}} Point */

/**
 * @typedef {object} Scale
 * @property {{x: number, y: number, w: number, h: number}} area
 * @property {(time: number) => number} x
 * @property {(value: number) => number} y
 */

/** @typedef {Scale & {context: CanvasRenderingContext2D}} Canvas */

const MARK = 4;
/** More events than this get no lines, which would hide the chart. */
const CROWD = 40;

/**
 * A colour of base.css, in the present scheme.
 * @param {string} name
 */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Starts a path in the named colour.
 * @param {Canvas} canvas
 * @param {string} name
 * @param {{alpha?: number, width?: number, dash?: number[]}} style
 */
function pen({ context }, name, { alpha = 1, width = 1, dash = [] } = {}) {
  context.fillStyle = context.strokeStyle = colour(name);
  context.globalAlpha = alpha;
  context.lineWidth = width;
  context.setLineDash(dash);
  context.beginPath();
}

/**
 * @param {Canvas} canvas
 * @param {Point[]} points
 */
function trace({ context, x, y }, points) {
  for (const { time, value } of points) context.lineTo(x(time), y(value));
}

/**
 * The dropout of another variable's signal is fainter.
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
function paintDropouts(canvas, { dropouts, now }) {
  const { context, area, x } = canvas;
  for (const own of [false, true]) {
    pen(canvas, "dropout", { alpha: own ? 0.18 : 0.07 });
    for (const { from, to } of dropouts.filter((dropout) => dropout.own === own)) {
      context.rect(x(from), area.y, x(Math.min(to, now)) - x(from), area.h);
    }
    context.fill();
  }
}

/**
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
function paintEvents(canvas, { events }) {
  const { context, area, x } = canvas;
  // Of events in one column of pixels, the worst shows.
  const columns = new Map(
    ["muted", "good", "warn", "bad"].flatMap((tone) =>
      events
        .filter(({ event }) => toneOf(event) === tone)
        .map(({ time }) => [Math.round(x(time)), { time, tone }]),
    ),
  );
  for (const { time, tone } of columns.values()) {
    pen(canvas, tone, { alpha: columns.size > CROWD ? 0 : 0.35 });
    context.fillRect(x(time) - 0.5, area.y, 1, area.h);
    context.globalAlpha = 1;
    context.moveTo(x(time) - MARK, area.y);
    context.lineTo(x(time) + MARK, area.y);
    context.lineTo(x(time), area.y + 2 * MARK);
    context.fill();
  }
}

/**
 * A line at the onset, and on the cause's own chart its level before and after.
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
function paintOnset(canvas, { onset, estimates }) {
  if (!onset) return;
  const { context, area, x } = canvas;
  pen(canvas, "warn", { width: 1.5, dash: [6, 3] });
  context.moveTo(x(onset.time), area.y);
  context.lineTo(x(onset.time), area.y + area.h);
  context.stroke();
  if (!onset.levels) return;
  const [before, after] = onset.levels;
  pen(canvas, "warn", { width: 1.5, dash: [6, 3] });
  trace(canvas, [
    { time: Math.min(estimates[0].time, onset.time), value: before },
    { time: onset.time, value: before },
    { time: onset.full, value: after },
    { time: Math.max(onset.full, onset.judged), value: after },
  ]);
  context.stroke();
}

/**
 * Where a reading is drawn. One beyond the axis is at its end.
 * @param {Scale} scale
 * @param {Point} reading
 */
export function placeOf({ area, x, y }, { time, value }) {
  return [x(time), Math.min(Math.max(y(value), area.y + MARK), area.y + area.h - MARK)];
}

/**
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
function paintReadings(canvas, { readings }) {
  const { context } = canvas;
  /** @param {Point} reading */
  const place = (reading) => placeOf(canvas, reading);
  const radius = readings.length > 100 ? 1.4 : 2.2;
  pen(canvas, "reading", { alpha: 0.7 });
  for (const [x, y] of readings.filter(({ refused }) => !refused).map(place)) {
    context.moveTo(x, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fill();
  pen(canvas, "bad", { width: 1.5 });
  for (const [x, y] of readings.filter(({ refused }) => refused).map(place)) {
    for (const slope of [-1, 1]) {
      context.moveTo(x - 3, y - 3 * slope);
      context.lineTo(x + 3, y + 3 * slope);
    }
  }
  context.stroke();
}

/**
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
function paintOutlook(canvas, { fans, threshold }) {
  const { context, area, y } = canvas;
  for (const { kind, points } of fans) {
    pen(canvas, kind, { alpha: 0.22 });
    trace(
      canvas,
      points.map(({ time, high }) => ({ time, value: high })),
    );
    trace(canvas, points.map(({ time, low }) => ({ time, value: low })).reverse());
    context.fill();
    pen(canvas, kind, { width: 2, dash: kind === "baseline" ? [5, 4] : [] });
    trace(canvas, points);
    context.stroke();
  }
  if (threshold === null) return;
  pen(canvas, "bad", { width: 1.2, dash: [2, 3] });
  context.moveTo(area.x, y(threshold));
  context.lineTo(area.x + area.w, y(threshold));
  context.stroke();
}

/**
 * @param {Canvas} canvas
 * @param {Plot} plot
 */
export function paint(canvas, plot) {
  const { context, area } = canvas;
  context.save();
  context.lineJoin = "round";
  context.beginPath();
  context.rect(area.x, area.y, area.w, area.h);
  context.clip();
  paintDropouts(canvas, plot);
  paintEvents(canvas, plot);
  paintOnset(canvas, plot);
  for (const reference of plot.references) {
    pen(canvas, "reference", { width: 3.5, alpha: 0.55 });
    trace(canvas, reference);
    context.stroke();
  }
  paintReadings(canvas, plot);
  paintOutlook(canvas, plot);
  context.restore();
}

// What the tests of the charts share: a tank, and ways to look at its charts.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { PATIENCE } from "./rig.js";

export const TANK_MODEL = `[inputs]
flow = { value = 0, unit = "l/s", description = "Zufluss der Ölpumpe" }
[parameters]
drain = { value = 1, unit = "1/s", min = 0 }
[states]
level = { value = 0, unit = "l", rate = "flow - drain * level", description = "Füllstand, groß" }
`;

export const iso = (time) => new Date(time).toISOString();
export const card = (page, name) => page.locator(`.chart[data-variable="${name}"]`);
export const frame = (page, name) => card(page, name).locator(".graph-frame");

/** The time axis of a chart, in ms. */
export async function rangeOf(page, name = "level") {
  return card(page, name).evaluate(({ dataset }) => ({ from: +dataset.from, to: +dataset.to }));
}

/** Waits until `test` holds of the axis, and gives that. */
export async function rangeWhen(page, test) {
  for (;;) {
    const range = await rangeOf(page);
    if (test(range)) return range;
    await card(page, "level")
      .and(page.locator(`:not([data-from="${range.from}"][data-to="${range.to}"])`))
      .waitFor();
  }
}

/** Where a time is in the window, at this share of the graph's height. */
export async function spotOf(page, name, time, down = 0.5) {
  await frame(page, name).scrollIntoViewIfNeeded();
  const [{ from, to }, box] = [await rangeOf(page, name), await frame(page, name).boundingBox()];
  const [left, right] = [box.x + 66, box.x + box.width - 2];
  return { x: left + ((time - from) / (to - from)) * (right - left), y: box.y + down * box.height };
}

/** Points at a time until the readout matches. A card that appears above may move the chart. */
export async function expectAt(page, name, time, words, down) {
  const readout = card(page, name).locator(".readout:visible");
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const { x, y } = await spotOf(page, name, time, down);
    await page.mouse.move(x, y);
    const [text = ""] = await readout.allInnerTexts();
    if (words.test(text.replace(/\s+/g, " "))) return text;
    assert.ok(Date.now() < deadline, `${name} reads "${text}", not ${words}`);
    await sleep(100);
  }
}

/** The highest label on a chart's y axis. */
export async function topLabel(page, name) {
  const labels = await card(page, name).locator(".dygraph-axis-label-y").allTextContents();
  return Math.max(...labels.map(Number));
}

/** Loads the twin's view afresh with these settings in its address. */
export async function openWith(page, settings) {
  await page.evaluate(
    (query) => globalThis.history.replaceState(null, "", `#/twins/tank?${query}`),
    String(new URLSearchParams(settings)),
  );
  await page.reload();
}

// The what-if and advice forms.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { drawn, withPage } from "./rig.js";

const TRUE_FRICTION = 5e-4;

/** Fills in the what-if form, and sends it from the keyboard. */
async function ask(page, { set, to, variable, threshold, horizon }) {
  const control = (label) =>
    page.locator(`.what-if label:has(> span:text-is("${label}")) > :last-child`);
  await control("Set").selectOption(set);
  await (typeof to === "number" ? control("To").fill(`${to}`) : control("To").selectOption(to));
  await control("Variable").selectOption(variable);
  await control("Threshold").fill(`${threshold}`);
  await control("Horizon").fill(horizon);
  await control("Horizon").press("Enter");
}

const outcome = (page, kind) => page.locator(`[data-case="${kind}"]`).innerText();

test("the motor learns its friction, answers a what-if, shows a dropout and is missed", () =>
  withPage({ args: ["demo", "--out", "out"] }, async ({ page, stop, expectErrors }) => {
    await drawn(page, "speed", "readings");
    const friction = await page.locator('[data-variable="b"] [data-value]').first().elementHandle();
    await page.waitForFunction(
      ([node, truth]) => Math.abs(Number(node.dataset.value) / truth - 1) < 0.02,
      [friction, TRUE_FRICTION],
      { polling: 200 },
    );

    // The motor settles at 14.3 rad/s a volt, so only the plan takes it past 600.
    const question = { set: "voltage", to: 60, variable: "speed", threshold: 600 };
    await ask(page, { ...question, horizon: "10s" });
    assert.match(await outcome(page, "baseline"), /Not within 10\ss/);
    assert.match(await outcome(page, "planned"), /In about [\d.]+\ss\s+100% chance of speed > 600/);
    await page.locator('[data-variable="speed"][data-fans="2"]').waitFor();
    await page.getByRole("button", { name: "Clear", exact: true }).press("Enter");
    await page.locator('[data-variable="speed"][data-fans="0"]').waitFor();

    await drawn(page, "speed", "dropouts");

    expectErrors(/status of 400|net::ERR_/);
    await ask(page, { ...question, horizon: "soon" });
    assert.match(await page.locator(".what-if-error").innerText(), /soon/);

    const banner = page.getByRole("alert");
    await banner.waitFor({ state: "hidden" });
    await stop();
    await banner.filter({ hasText: "Lost the daemon" }).waitFor();
  }));

test("Clear, a new question and leaving the twin each cancel a forecast", () =>
  withPage({ args: ["demo", "--out", "out"] }, async ({ page }) => {
    await drawn(page, "speed", "readings");
    const asked = [];
    const aborted = new Set();
    await page.route("**/forecast", (route) => asked.push(route.request())); // Never answered.
    page.on("requestfailed", (request) => aborted.add(request));
    const isOpen = (request) => !aborted.has(request);
    async function expectOpen(open, of) {
      const reached = () => asked.length === of && asked.filter(isOpen).length === open;
      for (let tries = 0; tries < 1800 && !reached(); ++tries) await sleep(100);
      assert.deepEqual(asked.filter(isOpen), asked.slice(of - open));
      assert.equal(asked.length, of);
    }
    const question = { set: "voltage", to: 6, variable: "speed", threshold: 9, horizon: "10s" };
    await ask(page, question);
    await expectOpen(2, 2);
    await ask(page, question);
    await expectOpen(2, 4);
    await page.getByRole("button", { name: "Clear", exact: true }).press("Enter");
    await expectOpen(0, 4);
    assert.equal(await page.locator(".what-if-answer").textContent(), "");
    await ask(page, question);
    await expectOpen(2, 6);
    await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
    await expectOpen(0, 6);
  }));

test("stopping a machine of the line backs it up", () =>
  withPage({ args: ["demo", "line", "--out", "out"] }, async ({ page }) => {
    const question = { set: "M-01.status", to: "off", variable: "inbox.length", threshold: 19 };
    await ask(page, { ...question, horizon: "5min" });
    assert.match(await outcome(page, "planned"), /100% chance|Already there/);
  }));

// Futures on the charts, handed to them as the forms do.

import assert from "node:assert/strict";
import { test } from "node:test";

import { card, expectAt, TANK_MODEL } from "./chart_rig.js";
import { drawn, withPage } from "./rig.js";

const files = {
  "tank.toml": TANK_MODEL,
  "twin.toml": `model = "tank.toml"
id = "tank"
topic = "plant/tank"
inputs.flow = { timeout = false }
sensors.level = { noise = 0.5, timeout = false }
`,
};

/** In the page: puts charts with an outlook in the view's place, and gives its start. */
async function showOutlook(plan) {
  const { liveCharts } = await import("./charts/live_charts.js");
  const ask = async (leaf, init) => (await fetch(`api/twins/tank/${leaf}`, init)).json();
  const forecast = async (steps) => {
    const body = JSON.stringify({ horizon: 600, step: 100, members: 20, plan: steps });
    const run = await ask("forecast", { method: "POST", body });
    const held = run.after.map(() => 10);
    run.values.flow ??= { p05: held, p50: held, p95: held };
    return run;
  };
  const tell = { gone() {}, fed() {} };
  const charts = liveCharts(await ask("info"), {}, new AbortController().signal, tell);
  globalThis.document.querySelector("main").replaceChildren(charts.node);
  const [baseline, planned] = [await forecast([]), await forecast(plan)];
  charts.showForecast({ baseline, planned, plan, threshold: null, plannedLabel: "Advised plan" });
  return Date.parse(planned.time);
}

test("a plan and an input's assumed future are drawn, and fans can be pointed at", () =>
  withPage({ args: ["run", "twin.toml"], files }, async ({ page, broker }) => {
    await broker.publish("plant/tank", { flow: 10, level: 10 });
    await drawn(page, "level", "readings");
    const start = await page.evaluate(showOutlook, [{ after: 250, values: { flow: 30 } }]);
    await drawn(page, "flow", "fans");
    await page.locator('[data-variable="level"][data-readings="1"][data-fans="2"]').waitFor();
    await page.getByRole("button", { name: "Pause" }).click();
    await page.getByRole("list", { name: "Legend" }).getByText("Advised plan").waitFor();
    assert.equal(
      await card(page, "flow").locator(".assumed").innerText(),
      "Do nothing: held as it is · Advised plan: as planned",
    );
    // The step is between two of the forecast's times.
    await expectAt(page, "flow", start + 235000, /Advised plan: 10 l\/s/);
    await expectAt(page, "flow", start + 265000, /Do nothing: 10 l\/s.*Advised plan: 30 l\/s/);
    const fan = await expectAt(page, "level", start + 500000, /Advised plan: (29|30)[\d.]* l/);
    assert.doesNotMatch(fan, /Twin/);
  }));

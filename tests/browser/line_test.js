// A production line's view.

import assert from "node:assert/strict";
import { test } from "node:test";

import { withPage } from "./rig.js";

test("the line is a flow with one bottleneck", () =>
  withPage({ args: ["demo", "line", "--out", "out"] }, async ({ page }) => {
    await page
      .locator(".line-machine[data-bottleneck]")
      .getByText("bottleneck", { exact: true })
      .waitFor();
    await page.locator('.line-machine[data-status="busy"]').first().waitFor();
    assert.equal(await page.locator("[data-bottleneck]").count(), 1);
    assert.equal(await page.locator(".line-machine").count(), 5);

    // The rework loop must not bend the main line.
    const lefts = [];
    for (const name of ["orders", "inbox", "M-01", "M-03", "turned", "M-04", "M-05", "done"]) {
      const box = page.locator(`.line-node:has(.line-name:text-is("${name}")) .line-box`);
      lefts.push((await box.boundingBox()).x);
    }
    assert.ok(
      lefts.every((x, i) => i === 0 || x > lefts[i - 1]),
      `out of order: ${lefts}`,
    );
  }));

const LINE = `kind = "line"
sources.orders = { every = 2, to = "inbox" }
queues = { inbox = { capacity = 3 }, cut = { capacity = 2 } }
machines.saw = { from = "inbox", to = "cut", cycle = 1.8 }
machines.press = { from = "cut", to = "done", cycle = 1 }
sinks.done = {}
`;
const FILES = {
  "line.toml": LINE,
  "twin.toml": 'model = "line.toml"\nid = "line1"\ntopic = "status"\n',
};
const PHONE = { viewport: { width: 390, height: 700 } };
const news = (machine, status, more) => ({ machine_id: machine, new_status: status, ...more });
const machine = (page, name) => page.locator(`.line-machine:has(.line-name:text-is("${name}"))`);

test("a stopped line says so, and its figures are recent, also after a reload", () =>
  withPage(
    { args: ["run", "twin.toml", "--speed", "20"], files: FILES, browser: PHONE },
    async ({ page, broker }) => {
      const trouble = page.getByRole("region", { name: "What is wrong" });
      const events = page.getByRole("table", { name: "Events" });
      // The first stamp sets the faster clock going.
      await broker.publish("status", news("saw", "running", { timestamp: new Date() }));
      await page.getByText("Last 1 min: 1800 parts an hour, bottleneck saw").waitFor();
      await machine(page, "saw").getByText("90% busy", { exact: true }).waitFor();
      assert.equal(await trouble.isVisible(), false);

      await broker.publish("status", news("press", "failed"), news("press", "failed"));
      const stopped = page.getByText("Last 1 min: 0 parts an hour, bottleneck press");
      await stopped.waitFor();
      await page.reload();
      await stopped.waitFor();
      await page.getByText("Stopped. No part for at least 1 min").waitFor();
      await machine(page, "saw").getByText("0% busy", { exact: true }).waitFor();
      await trouble.getByText(/^since /).waitFor();
      assert.match(await trouble.innerText(), /failed\s+press/);
      const box = await trouble.boundingBox();
      assert.ok(box.y + box.height < PHONE.viewport.height / 2, "it heads the view");
      const drawn = await machine(page, "press").boundingBox();
      assert.ok(drawn.x > 0 && drawn.x + drawn.width < 390, "the failed machine is in sight");
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
      const signals = page.getByRole("table", { name: "Signals" }).locator(".badge");
      assert.deepEqual(await signals.allTextContents(), ["failed", "running"]);
      assert.equal(await events.getByText("press has failed").count(), 1);

      await broker.publish("status", news("press", "running"));
      await events.getByText(/press runs again after \d/).waitFor();
      await trouble.waitFor({ state: "hidden" });

      // Nothing holds up a line that has been switched off, least of all a machine that waits.
      await broker.publish("status", news("saw", "off"));
      await page.getByText("Last 1 min: 0 parts an hour, no bottleneck").waitFor();
      assert.equal(await page.locator("[data-bottleneck]").count(), 0);
    },
  ));

test("a failure is told once however late news moves it, and outlasts a restart", () =>
  withPage(
    { args: ["run", "twin.toml", "--store", "twins.db"], files: FILES },
    async ({ page, broker, address, stop, start, expectErrors }) => {
      const events = page.getByRole("table", { name: "Events" });
      const now = async () => (await (await fetch(`${address}/api/twins/line1/state`)).json()).time;
      const [early, late] = [await now(), await now()];
      await broker.publish("status", news("press", "failed"));
      await events.getByText("press has failed").waitFor();
      await broker.publish("status", news("press", "running"));
      await events.getByText(/press runs again/).waitFor();

      // The saw had failed earlier than was first said: still one failure.
      await broker.publish("status", news("saw", "failed", { timestamp: late }));
      await events.getByText("saw has failed").waitFor();
      await broker.publish("status", news("saw", "failed", { timestamp: early }));
      await broker.publish("status", news("press", "failed"));
      await events.getByText("press has failed").nth(1).waitFor();
      assert.equal(await events.getByText("saw has failed").count(), 1);

      expectErrors(/net::ERR_/);
      await stop();
      await start();
      await page.reload();
      const trouble = page.getByRole("region", { name: "What is wrong" });
      await trouble.waitFor();
      assert.deepEqual(await trouble.locator("strong").allTextContents(), ["saw", "press"]);
    },
  ));

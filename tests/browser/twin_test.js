// A twin's cards: how far to trust it, and what is wrong.

import assert from "node:assert/strict";
import { test } from "node:test";

import { withPage } from "./rig.js";

const TANK = `
parameters.heat = { value = 20, unit = "degC", description = "Where the oil settles" }
parameters.tau = { value = 2, unit = "s" }
states.T = { value = 20, unit = "degC", rate = "(heat - T) / tau", description = "Oil temperature" }
`;
const twin = (rest) => ({
  args: ["run", "twin.toml"],
  files: {
    "tank.toml": TANK,
    "twin.toml": `model = "tank.toml"\nid = "tank"\ntopic = "tank"\n${rest}`,
  },
});
const PHONE = { viewport: { width: 390, height: 700 } };
const STEP_MS = 100;

/** Normal numbers, the same in every run. */
function normals() {
  let seed = 7;
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/** A tank whose `total` readings end about now. Each call sends the next few. */
function tank(broker, total) {
  const [noise, start] = [normals(), Date.now() - total * STEP_MS];
  let sent = 0;
  return (count, truth = () => 20, sd = 0.1) => {
    const readings = Array.from({ length: count }, (_, i) => ({
      timestamp: new Date(start + STEP_MS * sent++).toISOString(),
      T: truth((i * STEP_MS) / 1000) + sd * noise(),
    }));
    return broker.publish("tank", ...readings);
  };
}

const trustOf = (page) => page.getByRole("region", { name: "How far to trust this twin" });
const troubleOf = (page) => page.getByRole("region", { name: "What is wrong" });

test("trust has to be earned, is there after a reload, and can be lost", () =>
  withPage(
    twin('sensors.T = { noise = 0.1, timeout = "1h" }\nstates.T.drift = 0.001'),
    async ({ page, broker }) => {
      const trust = trustOf(page);
      await trust.getByText("Not proven. T: no reading has come yet.").waitFor();
      const send = tank(broker, 1000);
      await send(10);
      await trust.getByText(/^Not proven. T: too few readings/).waitFor();
      await send(50);
      await trust.getByText(/^Not proven. The twin is too young to know/).waitFor();
      await send(840);
      await trust.getByText("Borne out so far.").waitFor();

      await page.reload();
      await trust.getByRole("img", { name: /^Residuals of T: (9\d|100) of 100 within/ }).waitFor();
      const text = await trust.innerText();
      assert.match(text, /T Oil temperature/);
      assert.match(text, /Noise 0.1 degC, stated/);
      assert.match(text, /Typical miss 0\.(09|10|11)\d* degC/);
      assert.match(text, /by about as much as it expects/);
      assert.match(text, /(8|9)\d% of its recent forecasts held/);
      await page.getByRole("table", { name: "Signals" }).getByText("Oil temperature").waitFor();
      await page.getByRole("button", { name: "Trust: borne out so far" }).press("Enter");
      assert.equal(await trust.and(page.locator(":focus")).count(), 1);

      await send(100, () => 20, 0.3);
      await trust.getByText(/^(Use it with care|Do not rely on it now)\.$/).waitFor();
      await trust.locator("[data-sensor=T] .finding:not(.good)").waitFor();
    },
  ));

test("residuals are from before each update, and outlast the rollback window", () =>
  withPage(
    twin('sensors.T = { noise = 0.001, gate = false }\nstates.T.drift = 100\nsync.rollback = "1s"'),
    async ({ page, broker, address }) => {
      const reply = async (leaf) => (await fetch(`${address}/api/twins/tank/${leaf}`)).json();
      // This twin jumps to each reading, so nothing would be left of a residual after its update.
      const send = tank(broker, 90);
      for (let batch = 0; batch < 3; batch++) {
        await send(30, (t) => 20 + (Math.round(t * 10) % 2), 0);
      }
      await trustOf(page).getByRole("img", { name: /of (89|90) within/ }).waitFor();
      while ((await reply("history")).time.length > 60) await page.waitForResponse(/trust$/);
      const { residual } = (await reply("trust")).sensors.T;
      assert.ok(residual.length >= 89, `${residual.length} are left`);
      assert.ok(residual.slice(1).every((miss) => Math.abs(miss) > 0.9), `${residual}`);
    },
  ));

test("with a state a minute, ages, statuses and an alarm's time left stay true", () =>
  withPage(
    {
      ...twin(`sensors.T = { timeout = "6s" }
parameters.heat.value = 100
parameters.tau.value = 36000
sync.publish = "1min"
alarms.too_hot = { when = "T > 30", within = "10h", every = "2s", members = 20 }`),
      browser: PHONE,
    },
    async ({ page, broker }) => {
      const row = page.getByRole("table", { name: "Signals" }).getByRole("row");
      await tank(broker, 100)(100);
      await row.filter({ hasText: "predicted" }).getByText(/^([89]|[1-4]\d)(\.\d)? s$/).waitFor();
      await trustOf(page).getByText(/^Use it with care. T: silent for/).waitFor();
      await trustOf(page).getByText(/^Noise 0\.\d+ degC, learned$/).waitFor();

      await troubleOf(page).getByText(/^about [\d.]+ (min|h) left, \d+% chance/).waitFor();
      const box = await troubleOf(page).boundingBox();
      assert.ok(box.y + box.height < PHONE.viewport.height / 2, "it heads the view");
      await page.getByRole("button", { name: "Ask a question" }).press("Enter");
      assert.ok((await page.locator("aside").boundingBox()).y < PHONE.viewport.height / 2);
    },
  ));

test("a diagnosis heads the view with its causes, sizes and onset", () =>
  withPage(
    {
      ...twin(`sensors.T = { noise = 0.1, timeout = "1h" }
states.T.drift = 0.001
faults.cooler_blocked = { parameter = "heat", direction = "up" }
faults.loose_probe = { signal = "T", kind = "offset" }`),
      browser: PHONE,
    },
    async ({ page, broker }) => {
      const send = tank(broker, 400);
      await send(300);
      await send(100, (t) => 25 - 5 * Math.exp(-t / 2));
      await page.getByRole("table", { name: "Events" }).getByText("diagnosis").first().waitFor();
      await page.reload();

      const trouble = troubleOf(page);
      const cause = trouble.locator(".cause").first();
      await cause.getByText(/^from 20 to (24\.9|25\.0)\d* ± 0\.\d+ degC$/).waitFor();
      assert.match(await cause.innerText(), /^cooler_blocked heat: Where the oil settles\s+>?9\d%/);
      assert.match(await cause.innerText(), /began \d\d:\d\d:\d\d, [\d.]+ (s|min) ago/);
      const age = trouble.getByText(/^As judged at .* ago:$/);
      await age.filter({ hasNotText: await age.innerText() }).waitFor();
      assert.ok((await trouble.boundingBox()).y < PHONE.viewport.height / 2, "it heads the view");
      await trouble.getByText(/^Less likely causes/).press("Enter");
      await trouble.getByText("Something else, or no one change").waitFor();
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
      assert.doesNotMatch(await trustOf(page).innerText(), /Borne out/);
    },
  ));

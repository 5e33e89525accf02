// The what-if and advice forms.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { ask, blamed, control, enter, form, hinted, outcome, press, submit } from "./forms.js";
import { drawn, withPage } from "./rig.js";

const TRUE_FRICTION = 5e-4;
const CLOCK = String.raw`\d\d:\d\d(?::\d\d)?(?: on \d+ \w+)?`;
const saying = (text) => new RegExp(text.replaceAll("CLOCK", CLOCK));

/** A room that settles, in 5 h, at 5 degC and 1 K more for each 100 W. */
const ROOM = {
  "model.toml": `
[parameters]
loss = { value = 100, unit = "W/K", min = 1, description = "Heat lost through the walls" }
capacity = { value = 1.8e6, unit = "J/K" }
outdoors = { value = 5, unit = "degC" }
[inputs]
heater = { unit = "W", description = "Electric heating" }
price = { value = 0.2, unit = "1/(kW h)" }
[states]
T = { value = 15, unit = "degC", rate = "(heater - loss*(T - outdoors)) / capacity" }
cost = { value = 0, unit = "1", rate = "price * heater" }
`,
  "tariff.csv": "time,price\n00:00,0.1\n06:00,0.4\n12:00,0.1\n18:00,0.4\n",
  "twin.toml": `
model = "model.toml"
id = "room"
topic = "room"
time = "time"
[inputs]
heater = {}
price = { ahead = { file = "tariff.csv" } }
[states]
T = { sd = 0.01, drift = 0 }
cost = { sd = 0, drift = 0 }
[sensors]
T = { noise = 0.01 }
`,
};

/** Opens the room, which has been steady at 15 degC and read every five minutes. */
const withRoom = (look) =>
  withPage({ args: ["run", "twin.toml"], files: ROOM }, async (rig) => {
    const stamps = [4, 3, 2, 1, 0].map((ago) => new Date(Date.now() - ago * 300_000));
    await rig.broker.publish("room", ...stamps.map((time) => ({ time, heater: 1000, T: 15 })));
    await hinted(rig.page, /Electric heating · now 1000\sW/);
    await look(rig);
  });

async function until(isSo) {
  const signal = AbortSignal.timeout(Number(process.env.TWIND_PATIENCE_MS ?? 180_000));
  while (!(await isSo())) await sleep(100, null, { signal });
}

const horizonIs = (page, text) =>
  until(async () => (await control(page, "Horizon").inputValue()) === text);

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
    await ask(page, { Set: "voltage", To: "60", Threshold: "600", Horizon: "10s" });
    assert.match(await outcome(page, "baseline"), saying("Not by CLOCK"));
    assert.match(await outcome(page, "planned"), saying("At about CLOCK.* 100% chance of speed"));
    await page.locator('[data-variable="speed"][data-fans="2"]').waitFor();
    await press(page, "Clear");
    await page.locator('[data-variable="speed"][data-fans="0"]').waitFor();

    await drawn(page, "speed", "dropouts");

    expectErrors(/net::ERR_/);
    const banner = page.getByRole("alert");
    await banner.waitFor({ state: "hidden" });
    await stop();
    await banner.filter({ hasText: "Lost the daemon" }).waitFor();
    assert.equal(await ask(page), "The daemon does not answer.");
  }));

test("a what-if takes what was typed, names its question and ages", () =>
  withRoom(async ({ page, stop, expectErrors }) => {
    await horizonIs(page, "12h");
    const sent = [];
    page.on("request", (one) => one.url().endsWith("/forecast") && sent.push(one.postDataJSON()));
    const lastPlan = () => sent.findLast(({ plan }) => plan).plan;

    assert.match(await ask(page), /^What if nothing changes\?.* About 15 degC/);
    assert.equal(sent.length, 1);

    for (const [To, heater, After, after] of [
      ["12,5", 12.5, "5 sec", 5],
      ["0,0006", 0.0006, "2 minutes", 120],
      ["−24", -24, "", 0],
      ["2,5 kW", 2500, "1h30min", 5400],
    ]) {
      await ask(page, { To, After });
      assert.deepEqual(lastPlan(), [{ after, values: { heater } }]);
    }
    assert.match(await ask(page, { To: "1,250" }), /^To: “1,250” could be 1250 or 1.25/);
    assert.equal(await blamed(page), "To");
    assert.match(await ask(page, { To: "2500", Horizon: "soon" }), /^Horizon: “soon” is not/);

    await enter(page, { After: "6h", Threshold: "20,5 °C", Horizon: "4h" });
    await press(page, "Add a change");
    const text = await ask(page);
    assert.match(text, saying(String.raw`^What if heater is set to 2500 W after 6 h \(CLOCK\)\?`));
    assert.match(text, /The horizon was lengthened to 10h/);
    assert.match(text, /heater stays at 1000 W and price follows its timetable/);
    // 6 h, and 5 h × ln(15 / 9.5).
    assert.match(await outcome(page, "planned"), saying("At about CLOCK in 8.3 h 100% chance"));
    assert.equal(lastPlan().length, 1);

    expectErrors(/status of 400/);
    const refusal = await ask(page, { Set: "loss", To: "-3" });
    await hinted(page, /Heat lost through the walls · now 100\sW\/K/);
    assert.match(refusal, /^To: .*loss/);
    assert.doesNotMatch(refusal, /step|plan/);

    // The twin's clock is the page's too once no more states come.
    await ask(page, { To: "" });
    assert.match(await form(page).innerText(), saying("Asked at CLOCK, (just now|.* ago)"));
    expectErrors(/net::ERR_/);
    await stop();
    let hours = 0;
    await until(async () => {
      await page.clock.setFixedTime(Date.now() + (hours += 11) * 3_600_000);
      return form(page).getByText("Out of date").isVisible();
    });
    assert.match(await outcome(page, "planned"), /\d h ago|\d d ago/);
  }));

test("advice gives a plan, its chance, or the nearest miss", () =>
  withRoom(async ({ page, expectErrors }) => {
    await page.getByRole("tab", { name: "What if" }).press("ArrowRight");
    assert.equal(await ask(page), "Lowest: Fill this in.");
    assert.match(await ask(page, { Lowest: "0", Highest: "4 kW" }), /^Limit: Give a limit/);

    // To rise 5 K in 5 h takes 500 W / (1 − 1/e) more.
    const least = await ask(page, { Limit: "20", Horizon: "5h" });
    assert.match(least, saying("so as to have T at least 20 degC at CLOCK"));
    const watts = saying(String.raw`Do this At CLOCK, set heater to ([\d.]+) W`).exec(least);
    assert.ok(Math.abs(watts?.[1] - 1791) < 5, least);
    assert.match(least, /(9\d|100)% chance of T at least 20 degC.*you asked for 95%/);
    await page.locator('[data-variable="T"][data-fans="2"]').waitFor();

    const miss = await ask(page, { Highest: "1500" });
    assert.match(miss, /No plan was found.*nearest miss.*set heater to 1500 W.* 0% chance/);
    assert.match(await ask(page, { From: "now" }), /at the start. Give a later “From”/);

    // At 4 kW it takes 5 h × ln(30 / 25), or 55 min.
    const once = await ask(page, { How: "once", "Switch to": "4000", From: "4h", Until: "6h" });
    assert.match(once, /lengthened to 6h.*Do this.*set heater to 4000 W in 3.1 h/);

    const cheapest = { How: "list", Values: "0; 4 kW", "Change every": "1h", Aim: "minimize" };
    const stepped = await ask(page, { ...cheapest, What: "cost" });
    assert.match(stepped, /Do this.*set heater to 4000 W.*cost ends at about [\d.]+/);

    assert.match(await ask(page, { "Change every": "1s" }), /^Change every: That is over 400/);
    expectErrors(/status of 400/);
    assert.match(await ask(page, { "Change every": "", Chance: "99,9999" }), /^Chance: So high/);
    assert.equal(await blamed(page), "Chance");
  }));

test("Clear, a new question, a reload, leaving and closing each cancel a long forecast", () =>
  withPage({ args: ["demo", "line", "--out", "out"] }, async ({ page, address, expectErrors }) => {
    const metrics = async () => (await fetch(`${address}/metrics`)).text();
    const cancelled = (all) =>
      until(async () => (await metrics()).includes(`{outcome="cancelled"} ${all}\n`));
    /** Just within the line's limit of work, which takes many seconds. */
    async function askLong(tab = page) {
      await enter(tab, { Horizon: "40h" });
      const sent = tab.waitForRequest("**/forecast");
      await submit(tab, {});
      await sent;
      await tab.evaluate(() => fetch("healthz")); // The daemon has then read what came before.
    }
    expectErrors(/status of 400|net::ERR_/);
    assert.match(await ask(page, { Horizon: "365d" }), /^Horizon: That is further than/);

    await askLong();
    await press(page, "Clear");
    await cancelled(1);
    await askLong();
    await askLong();
    await cancelled(2);
    await page.reload();
    await cancelled(3);
    await askLong();
    const view = page.url();
    await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
    await cancelled(4);
    const other = await page.context().browser().newPage();
    await other.goto(view);
    await askLong(other);
    await other.close();
    await cancelled(5);
  }));

const LINES = {
  "line.toml": `
kind = "line"
[sources]
orders = { every = 10, to = "inbox" }
[queues]
inbox = { capacity = 20 }
[machines]
saw = { from = "inbox", to = "done", cycle = 8 }
[sinks]
done = {}
`,
  "assets.csv": "id,inbox.capacity,saw.cycle\neast,7,9\n",
  "twin.toml": 'model = "line.toml"\ntopic = "plant/{id}"\nassets = "assets.csv"\n',
};

test("a line's forms show its own settings, and say that a machine stays failed", () =>
  withPage({ args: ["run", "twin.toml"], files: LINES }, async ({ page, broker }) => {
    await horizonIs(page, "30min");
    await hinted(page, /now (idle|busy)/);
    assert.match(await ask(page), /^What if nothing changes/);
    for (const [Set, hint] of [
      ["saw.cycle", /now 9\ss/],
      ["orders.every", /now 10\ss/],
      ["inbox.capacity", /now 7\sparts/],
    ]) {
      await enter(page, { Set });
      await hinted(page, hint);
    }
    assert.equal(await ask(page, { To: "2,5" }), "To: Give a whole number of parts.");

    await ask(page, { Set: "saw.status", To: "failed", Variable: "inbox.length", Threshold: "6" });
    assert.match(await outcome(page, "planned"), /100% chance.*saw stays failed/);
    assert.doesNotMatch(await outcome(page, "baseline"), /stays failed/);

    await page.getByRole("tab", { name: "What should I do" }).click();
    const slowest = { Vary: "saw.cycle", Lowest: "5", Highest: "1 min", Limit: "100" };
    const advice = await ask(page, { ...slowest, Aim: "maximize", What: "saw.cycle" });
    assert.match(advice, /Do this.*set saw.cycle to 1[78][\d.]* s/);

    await page.getByRole("tab", { name: "What if" }).click();
    await broker.publish("plant/east", { machine_id: "saw", new_status: "failed" });
    await hinted(page, "now failed");
    await ask(page, { To: "running", After: "5min" });
    assert.match(await outcome(page, "baseline"), /saw stays failed/);
    assert.doesNotMatch(await outcome(page, "planned"), /stays failed/);
  }));

const DECAY = {
  "model.toml": '[states]\nx = { value = 1, rate = "-x" }\n',
  "twin.toml": 'model = "model.toml"\nid = "decay"\ntopic = "decay"\n[sensors]\nx = {}\n',
};

test("a twin with no reading, or nothing to choose, says so", () =>
  withPage({ args: ["run", "twin.toml"], files: DECAY }, async ({ page, expectErrors }) => {
    expectErrors(/status of 400/);
    assert.equal(await ask(page), "The twin has had no reading yet. Ask once it has.");
    await page.getByRole("tab", { name: "What should I do" }).click();
    assert.match(await form(page).innerText(), /^There is nothing to choose/);
  }));

test("the charts are handed each input's course, and the plan", () =>
  withRoom(async ({ page }) => {
    // A second panel takes the place of the view, with charts that only keep what they are given.
    await page.evaluate(async () => {
      const { whatIfPanel } = await import("/questions/what_if.js");
      const read = async (leaf) => (await fetch(`api/twins/room/${leaf}`)).json();
      const keep = (outlook) => (globalThis.outlook = outlook);
      const panel = whatIfPanel(await read("info"), keep, new AbortController().signal);
      panel.update(await read("state"));
      globalThis.document.querySelector(".what-if").replaceWith(panel.node);
    });
    await ask(page, { To: "2000", After: "12h", Horizon: "24h" });
    const { baseline, planned, plan } = await page.evaluate(() => globalThis.outlook);
    assert.deepEqual(plan, [{ after: 43200, values: { heater: 2000 } }]);
    assert.deepEqual(new Set(baseline.values.heater.p50), new Set([1000]));
    assert.deepEqual(planned.values.heater.p50.slice(49, 51), [1000, 2000]);
    const tariff = planned.after.map((after) => {
      const hour = new Date(Date.parse(planned.time) + 1000 * after).getUTCHours();
      return hour % 12 < 6 ? 0.1 : 0.4;
    });
    assert.deepEqual(planned.values.price.p50.slice(0, -1), tariff.slice(0, -1));
  }));

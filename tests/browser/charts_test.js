// The charts: thinning, pointing, the time axis, the search and the download.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { card, expectAt, frame, iso, openWith, rangeOf, rangeWhen } from "./chart_rig.js";
import { spotOf, TANK_MODEL, topLabel } from "./chart_rig.js";
import { drawn, typeInto, withPage } from "./rig.js";

const files = {
  "tank.toml": TANK_MODEL,
  "twin.toml": `model = "tank.toml"
id = "tank"
topic = "plant/tank"
time = "t"
sync = { rollback = "1h" }
inputs.flow = { timeout = false }
sensors.level = { noise = 0.5, timeout = false }
sensors.gauge = { measures = "level", fuse = false, timeout = false }
alarms.surge.when = "flow > 50"
alarms."=dry".when = "flow < 0.5"
`,
};
const [SECONDS, SURGE, WILD] = [1200, 300, 450];

/** Twenty minutes up to now: a surge of one second, a wild reading, then 60 dry spells. */
async function fill(broker) {
  const start = 1000 * Math.floor(Date.now() / 1000 - SECONDS);
  let level = 10;
  const messages = Array.from({ length: SECONDS }, (_, second) => {
    const flow = second === SURGE ? 90 : second >= 600 && second % 10 === 0 ? 0 : 10;
    const read = second === WILD ? 500 : level + 0.3 * Math.sin(second * second);
    const message = { t: iso(start + 1000 * second), flow, level: read, gauge: level };
    level = flow + (level - flow) / Math.E;
    return message;
  });
  await broker.publish("plant/tank", ...messages);
  return (second) => start + 1000 * second;
}

const width = ({ from, to }) => to - from;
const button = (page, name) => page.getByRole("button", { name, exact: true });

const eventsReach = (page, count) =>
  page.waitForFunction(
    (least) => globalThis.document.querySelector(".chart")?.dataset.events >= least,
    count,
  );

async function download(page) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download CSV").click(),
  ]);
  return [file.suggestedFilename(), await readFile(await file.path(), "utf8")];
}

test("the charts of a tank's last twenty minutes", (t) =>
  withPage({ args: ["run", "twin.toml"], files, browser: { hasTouch: true } }, async (rig) => {
    const { page } = rig;
    const at = await fill(rig.broker);
    const span = page.getByLabel("Span");
    const readout = card(page, "level").locator(".readout");

    await t.test("a long span keeps peaks and all events, and survives a reload", async () => {
      await span.selectOption({ label: "1 h" });
      await eventsReach(page, 122);
      await page.reload();
      await rangeWhen(page, (range) => width(range) === 3600000);
      assert.equal(await span.inputValue(), "3600000");
      assert.ok(Number(await card(page, "level").getAttribute("data-events")) >= 122);
      assert.ok(Number(await card(page, "level").getAttribute("data-readings")) < SECONDS);
      assert.ok((await topLabel(page, "flow")) >= 80);
      assert.ok((await topLabel(page, "level")) >= 60);
    });

    await t.test("a pause survives a change of span, and a reload", async () => {
      await button(page, "Pause").click();
      const { to } = await rangeOf(page);
      await span.selectOption({ label: "30 s" });
      assert.deepEqual(await rangeOf(page), { from: to - 30000, to });
      await page.reload();
      await button(page, "Resume").waitFor();
      await drawn(page, "level", "readings");
      assert.deepEqual(await rangeOf(page), { from: to - 30000, to });
    });

    await t.test("pointing tells of what is under the pointer", async () => {
      await openWith(page, { from: iso(at(280)), to: iso(at(480)) });
      await drawn(page, "level", "events");
      assert.doesNotMatch(await expectAt(page, "level", at(SURGE), /Alarm.*surge/), /dry/);
      const refused = await expectAt(page, "level", at(WILD), /Refused: level read 500 l/, 0.02);
      assert.match(refused, /too far from what the twin expected\s+Twin: (9\.9|10\.0)/);
      assert.doesNotMatch(await expectAt(page, "flow", at(400), /Twin: 10 l\/s/), /Alarm/);
      await page.mouse.move(0, 0);
      await frame(page, "level").press("p");
      assert.match(await readout.innerText(), /Refused/);
      await frame(page, "level").press("Shift+ArrowLeft");
      assert.doesNotMatch(await readout.innerText(), /Refused/);
      await frame(page, "level").press("Escape");
      const { x, y } = await spotOf(page, "level", at(SURGE));
      await page.touchscreen.tap(x, y);
      await readout.filter({ hasText: "surge" }).waitFor();
    });

    await t.test("the download has the data in view, and no formula", async () => {
      await openWith(page, { from: iso(at(599)), to: iso(at(601)), find: "füllstand" });
      await drawn(page, "level", "readings");
      const [name, text] = await download(page);
      assert.match(name, /^tank_\d{8}T\d{6}Z\.csv$/);
      const [head, ...lines] = text.trimEnd().split("\r\n");
      assert.match(head, /^\uFEFFtime,"level \[l\]","level sd \[l\]",.*"gauge reference \[l\]"/);
      assert.doesNotMatch(head, /flow/);
      assert.ok(lines[0].startsWith(iso(at(599))) && lines.at(-1).startsWith(iso(at(601))));
      assert.match(text, /"alarm","'=dry"/);
      assert.doesNotMatch(text, /,"?=/);
    });

    await t.test("keys, the mouse and fingers zoom and pan, and fetch what they need", async () => {
      await openWith(page, { from: iso(at(400)), to: iso(at(440)) });
      await drawn(page, "level", "readings");
      await frame(page, "level").press("+");
      await rangeWhen(page, ({ from, to }) => from === at(410) && to === at(430));
      for (let press = 0; press < 23; ++press) await page.keyboard.press("ArrowLeft");
      await rangeWhen(page, ({ from }) => from === at(295));
      await page.locator('[data-variable="level"][data-readings="21"]').waitFor();
      await drawn(page, "level", "events");

      const left = await spotOf(page, "level", at(300));
      const right = await spotOf(page, "level", at(310));
      await page.mouse.move(right.x, right.y);
      await page.mouse.down();
      await page.mouse.move(left.x, left.y, { steps: 3 });
      await page.mouse.up();
      await rangeWhen(page, ({ from }) => Math.abs(from - at(305)) < 300);
      await page.keyboard.down("Control");
      await page.mouse.wheel(0, 100);
      await page.keyboard.up("Control");
      const wide = await rangeWhen(page, (range) => width(range) > 25000);

      const screen = await page.context().newCDPSession(page);
      const touch = (type, ...xs) =>
        screen.send("Input.dispatchTouchEvent", {
          type,
          touchPoints: xs.map((x, id) => ({ x: left.x + x, y: left.y, id })),
        });
      await touch("touchStart", 100, 200);
      await touch("touchMove", 50, 250);
      await touch("touchEnd");
      const pinched = await rangeWhen(page, (range) => width(range) < 0.55 * width(wide));
      await touch("touchStart", 100);
      await touch("touchMove", 300);
      await touch("touchEnd");
      await rangeWhen(page, ({ to }) => to < pinched.to - 2000);

      await frame(page, "level").press("0");
      await rangeWhen(page, ({ to }) => to >= at(SECONDS));
      assert.equal(await span.inputValue(), "0");
    });

    await t.test("the search finds descriptions in any case, and is in the address", async () => {
      const names = () => page.locator(".chart h2").allTextContents();
      const search = page.getByLabel("Find a variable");
      for (const [query, name] of [
        ["GROSS", "level"],
        ["gauge", "level"],
        ["olpumpe zufluss", "flow"],
        ["ölPUMPE", "flow"],
      ]) {
        await typeInto(search, query);
        assert.deepEqual(await names(), [name]);
      }
      await page.reload();
      await card(page, "flow").getByText("Zufluss der Ölpumpe").waitFor();
      assert.deepEqual([await search.inputValue(), await names()], ["ölPUMPE", ["flow"]]);
    });

    await t.test("a download of more than the daemon gives is named as thinned", async () => {
      const flows = Array.from({ length: 5200 }, (_, i) => ({ t: iso(at(100) + i + 1), flow: 10 }));
      await rig.broker.publish("plant/tank", ...flows, { t: iso(at(106)), flow: 60 });
      await openWith(page, { span: "3600" });
      await eventsReach(page, 124);
      const [name, text] = await download(page);
      assert.match(name, /_thinned\.csv$/);
      assert.match(text, /,90,/);
    });
  }));

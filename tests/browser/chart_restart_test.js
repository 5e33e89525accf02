// What the charts still show after a restart with a store, while the twin is silent.

import assert from "node:assert/strict";
import { test } from "node:test";

import { card, expectAt, iso, openWith, rangeOf, TANK_MODEL, topLabel } from "./chart_rig.js";
import { drawn, withPage } from "./rig.js";

const files = {
  "tank.toml": TANK_MODEL,
  "twin.toml": `model = "tank.toml"
id = "tank"
topic = "plant/tank"
time = "t"
sync = { rollback = "10s" }
inputs.flow = { timeout = false }
sensors.level = { noise = 0.1, timeout = "5s" }
states.level.drift = 0.01
faults.leak = { parameter = "drain", direction = "up" }
alarms.surge.when = "flow > 50"
`,
};

/** Ten minutes that end 30 s ago: a surge, a silence, and for the last minute a leak. */
function tenMinutes(start) {
  let level = 10;
  return Array.from({ length: 600 }, (_, second) => {
    const flow = second === 100 ? 90 : second % 20 < 10 ? 10 : 14;
    const drain = second < 540 ? 1 : 1.4;
    const message = { t: iso(start + 1000 * second), flow };
    if (second <= 200 || second >= 260) message.level = level + 0.1 * Math.sin(second * second);
    level = flow / drain + (level - flow / drain) * Math.exp(-drain);
    return message;
  });
}

test("peaks, dropouts, events and the diagnosis outlast a restart", () =>
  withPage({ args: ["run", "twin.toml", "--store", "twins.db"], files }, async (rig) => {
    const { page, broker } = rig;
    const start = 1000 * Math.floor(Date.now() / 1000 - 630);
    const at = (second) => start + 1000 * second;
    const events = page.getByRole("table", { name: "Events" });
    const onset = card(page, "level").locator(".onset");
    await broker.publish("plant/tank", ...tenMinutes(start));
    await openWith(page, { span: "900" });
    await onset.waitFor();
    await page.locator('[data-variable="level"][data-dropouts="2"]').waitFor();

    rig.expectErrors(/net::ERR_/);
    await rig.stop();
    await rig.start();
    await page.reload();
    await drawn(page, "level", "dropouts");
    const { dropouts } = await (await fetch(`${rig.address}/api/twins/tank/chart`)).json();
    assert.deepEqual(dropouts, [
      { signal: "level", from: iso(at(200)), to: iso(at(260)) },
      { signal: "level", from: iso(at(599)), to: null },
    ]);
    // The next replies are from memory alone, and must not undo what the store gave.
    for (let tail = 0; tail < 2; ++tail) await page.waitForResponse(/chart\?.*store=0/);
    await page.getByRole("button", { name: "Pause" }).click();
    assert.equal(await card(page, "level").getAttribute("data-dropouts"), "2");
    assert.ok((await topLabel(page, "flow")) >= 80);
    await events.getByText("nothing from level for 5 s").first().waitFor();
    await expectAt(page, "level", at(100), /Alarm.*surge/);
    await expectAt(page, "level", at(230), /Dropout: nothing from level for 1 min/);
    await expectAt(page, "level", (await rangeOf(page)).to - 5000, /Dropout: .* so far/);
    assert.match(await onset.innerText(), /^leak.* 1 → 1\.[34].* \(\+[34]\d%\)/);
    await expectAt(page, "level", at(540), /Diagnosed onset: leak/);

    // A close look has the store's row for each second, and a week has the peak still.
    await openWith(page, { from: iso(at(95)), to: iso(at(105)) });
    await drawn(page, "flow", "events");
    await expectAt(page, "flow", at(100.5), /Twin: 90 l\/s/);
    await expectAt(page, "flow", at(102), /Twin: 10 l\/s/);
    await openWith(page, { span: "604800" });
    await drawn(page, "flow", "events");
    assert.ok((await topLabel(page, "flow")) >= 80);
  }));

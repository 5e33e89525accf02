// The fleet's view.

import assert from "node:assert/strict";
import { test } from "node:test";

import { typeInto, withPage } from "./rig.js";

const TANK = `description = "Day tanks"
inputs.flow = { value = 0 }
states.level = { value = 0, unit = "m", rate = "flow", description = "Height of the oil" }
`;

/** Tanks whose readings all come on one topic, with a state only once a minute. */
const TANKS = `model = "tank.toml"
id = { field = "id" }
topic = "tanks"
sync = { publish = "1min", rollback = "1h" }
states.level = { sd = 100, drift = 0 }
inputs.flow = { field = "Zulauf", timeout = "1h" }
sensors.level = { noise = 0.01, timeout = "1h" }
alarms.high = { when = "level > 90" }
alarms.spill = { when = "level > 100", within = "10h", members = 2 }
`;

const MOTORS = `model = "dc_motor"
topic = "motors/{id}"
inputs = { voltage = {} }
sensors = { tacho = { measures = "speed", noise = 2 } }
`;

const FILES = { "tank.toml": TANK, "tanks.toml": TANKS, "motors.toml": MOTORS };

/** A reading of a tank that has `hours` to go until it spills. */
function tank(id, level, hours = Infinity, secondsAgo = 0) {
  const timestamp = new Date(Date.now() - 1000 * secondsAgo).toISOString();
  return { id, level, Zulauf: (100 - level) / (3600 * hours), timestamp };
}

/** Waits until the list begins with these twins, and has `count` rows. */
function listed(page, ids, count = ids.length) {
  return page.waitForFunction(([ids, count]) => {
    const links = [...globalThis.document.querySelectorAll(".twins tbody a")];
    return links.length === count && ids.every((id, row) => links[row].textContent === id);
  }, [ids, count]);
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const searchBox = (page) => page.getByRole("searchbox", { name: /^Search ids/ });
const rowOf = (page, id) =>
  page.locator(".twins tr", { has: page.getByRole("link", { name: id, exact: true }) });
const cellText = (page, id, column) =>
  rowOf(page, id).locator(`[data-column="${column}"]`).innerText();

test("twins are found in any case by all their words, and sorted by a true age", async () => {
  const args = ["run", "tanks.toml", "motors.toml"];
  await withPage({ args, files: FILES }, async ({ page, broker, address }) => {
    await broker.publish("tanks", tank("m10", 5, Infinity, 1200), tank("m2", 6, Infinity, 600),
      tank("ÖLPUMPE", 7, Infinity, 1800));
    await broker.publish("motors/Насос", { voltage: 0, tacho: 0 });
    await page.goto(`${address}/#/?sort=id`);
    await listed(page, ["m2", "m10", "ÖLPUMPE", "Насос"]);
    const tanks = ["m2", "m10", "ÖLPUMPE"];
    for (const [text, ids] of [
      ["ölpumpe", ["ÖLPUMPE"]], ["нАСОС", ["Насос"]], ["day TANK", tanks], ["DC_mot", ["Насос"]],
      ["zulauf", tanks], ["Tacho", ["Насос"]], ["a&b=%", []], ["TORQUE", ["Насос"]],
      ["of the OIL", tanks],
    ]) {
      await typeInto(searchBox(page), text);
      await listed(page, ids);
    }
    await rowOf(page, "m2").getByText("level: Height of the oil").waitFor();
    await rowOf(page, "m2").getByText("Day tanks").waitFor();

    await button(page, "Data age").press("Enter");
    await listed(page, ["ÖLPUMPE", "m10", "m2"]);
    await page.keyboard.press("Enter");
    await listed(page, tanks);
    // No status changes with this reading, so no state is published for it.
    await broker.publish("tanks", tank("ÖLPUMPE", 7, Infinity, 120));
    await listed(page, ["ÖLPUMPE", "m2", "m10"]);
    assert.match(await cellText(page, "ÖLPUMPE", "age"), /^2(\.\d)? min$/);

    await page.goto(`${address}/#/?sort=what&show=some&page=99&columns=gone`);
    await listed(page, [], 4);
    await page.getByRole("columnheader", { name: /gone\s*No twin has it/ }).waitFor();
    assert.equal(new URL(page.url()).hash, "#/?columns=gone");
  });
});

test("the worst of 1,000 assets is the first row, and the view is kept", async () => {
  await withPage({ args: ["run", "tanks.toml"], files: FILES }, async (rig) => {
    const { page, broker, address } = rig;
    const readings = Array.from({ length: 1000 }, (_, i) => tank(`t${i}`, 10 + i / 100));
    Object.assign(readings, {
      120: tank("t120", 50, 8), 512: tank("t512", 40, 2), 733: tank("t733", 95),
      900: tank("t900", 96, 5),
    });
    await broker.publish("tanks", ...readings);
    await page.goto(`${address}/#/`);
    await listed(page, ["t900", "t733", "t512", "t120", "t0", "t1", "t2"], 50);
    await page.getByText("1–50 of 1,000").waitFor();
    assert.match(await cellText(page, "t512", "left"), /^(2|1\.9) h$/);
    await button(page, "Time left").press("Enter");
    await listed(page, ["t512", "t900", "t120", "t0"], 50);

    await button(page, "Columns").press("Enter");
    await page.keyboard.type("HEIGHT");
    await page.getByRole("checkbox", { name: /level/ }).waitFor();
    await page.getByRole("checkbox", { name: /flow/ }).waitFor({ state: "detached" });
    await page.getByRole("checkbox", { name: /level \(m\)\s*Height of the oil/ }).press("Space");
    await page.keyboard.press("Escape");
    await page.getByRole("columnheader", { name: /level \(m\)\s*Height of the oil/ }).waitFor();
    await button(page, "level (m)").press("Enter");
    await listed(page, ["t900", "t733", "t120", "t512", "t999"], 50);
    assert.equal(await cellText(page, "t733", "values"), "95");

    await typeInto(searchBox(page), "T9");
    await page.getByText("1–50 of 111").waitFor();
    await button(page, "Next").press("Enter");
    const link = page.getByRole("link", { name: "t950", exact: true });
    async function asLeft() {
      await listed(page, ["t950", "t949"], 50);
      await page.getByText("51–100 of 111").waitFor();
      await button(page, "level (m)").waitFor();
      assert.equal(await searchBox(page).inputValue(), "T9");
    }
    async function openTwin() {
      await link.press("Enter");
      await page.getByRole("heading", { name: "t950" }).waitFor();
    }
    await asLeft();
    await openTwin();
    await page.goBack();
    await asLeft();
    await link.and(page.locator(":focus")).waitFor();
    await page.reload();
    await asLeft();
    await openTwin();
    await page.reload();
    await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
    await asLeft();
    await page.getByRole("button", { name: /In alarm\s*4/ }).press("Enter");
    await page.reload();
    await listed(page, ["t900"]);

    await page.setViewportSize({ width: 390, height: 800 });
    await typeInto(searchBox(page), "");
    await page.getByLabel("Sort by").selectOption({ label: "Time left: least first" });
    await listed(page, ["t512", "t900", "t120", "t733"]);
    await rowOf(page, "t512").getByText("level (m) · Height of the oil").waitFor();
    for (const part of ["html", ".twins"]) {
      assert.ok(await page.locator(part).evaluate((node) => node.scrollWidth <= node.clientWidth));
    }
  });
});

test("an alarm that nothing has judged is not shown as clear", async () => {
  const twin = `model = "dc_motor"
id = "m"
topic = "plant/m"
inputs = { voltage = {} }
sensors = { speed = { noise = 2 } }
alarms = { fast = { when = "speed > 9" }, soon = { when = "speed > 9", within = 5 } }
`;
  const args = ["run", "twin.toml"];
  await withPage({ args, files: { "twin.toml": twin } }, async ({ page }) => {
    const badges = page.getByRole("table", { name: "Alarms" }).locator(".badge");
    await badges.first().waitFor();
    assert.deepEqual(await badges.allTextContents(), ["unjudged", "unjudged"]);
    await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
    await page.getByRole("button", { name: /Unjudged\s*1/ }).press("Enter");
    await page.getByRole("table", { name: "Twins" }).getByText("soon: unjudged").waitFor();
  });
});

test("an id that holds HTML stays text, in the fleet and in its own view", async () => {
  const id = "<img src=x onerror=alert(1)><b>&amp;";
  const twin = `model = "dc_motor"
id = "${id}"
topic = "plant/motor"
inputs = { voltage = {} }
sensors = { speed = { noise = 2 } }
`;
  const args = ["run", "twin.toml"];
  await withPage({ args, files: { "twin.toml": twin } }, async ({ page }) => {
    const markup = page.locator('img[src="x"]');
    const heading = page.getByRole("heading", { name: id });
    await heading.waitFor();
    await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
    await page.getByRole("link", { name: id }).waitFor();
    assert.equal(await markup.count(), 0);
    await page.getByRole("link", { name: id }).press("Enter");
    await heading.waitFor();
    assert.equal(await markup.count(), 0);
  });
});

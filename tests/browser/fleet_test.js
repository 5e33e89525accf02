// The fleet's view.

import assert from "node:assert/strict";
import { test } from "node:test";

import { withPage } from "./rig.js";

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

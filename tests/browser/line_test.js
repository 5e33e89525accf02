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

// What the page says when the daemon loses its broker, or changes its token.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { withPage } from "./rig.js";

const TWIN = `model = "dc_motor"
id = "m"
topic = "plant/m"
inputs = { voltage = {} }
sensors = { speed = { noise = 2 } }
`;
const RUN = { args: ["run", "twin.toml"], files: { "twin.toml": TWIN } };

test("a lost broker is not shown as connected", async () => {
  await withPage(RUN, async ({ page, broker }) => {
    const light = page.locator(".light");
    await light.getByText("Connected", { exact: true }).waitFor();
    await broker.stop();
    await light.getByText("No broker").waitFor();
    assert.match(await page.locator(".banner").innerText(), /not connected to its broker/);
    await broker.start();
    await light.getByText("Connected", { exact: true }).waitFor();
    assert.ok(await page.locator(".banner").isHidden());
  });
});

/** Stands for the user at the browser's login prompts, and counts them. */
async function attendPrompts(page) {
  const user = { token: "", prompts: 0 };
  const browser = await page.context().newCDPSession(page);
  const send = (method, parameters) => browser.send(method, parameters).catch(() => {});
  browser.on("Fetch.requestPaused", ({ requestId }) => {
    send("Fetch.continueRequest", { requestId });
  });
  browser.on("Fetch.authRequired", ({ requestId }) => {
    user.prompts += 1;
    const login = { response: "ProvideCredentials", username: "me", password: user.token };
    send("Fetch.continueWithAuth", { requestId, authChallengeResponse: login });
  });
  await browser.send("Fetch.enable", { handleAuthRequests: true });
  return user;
}

test("a new token is said as such, stops all requests, and takes one login", async () => {
  await withPage(RUN, async ({ page, folder, stop, start, expectErrors }) => {
    expectErrors(/status of 401|net::ERR_/);
    await page.clock.install();
    const user = await attendPrompts(page);
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));

    // From none to one on the twin's view, and then to another on the fleet's.
    for (const token of ["the-first-token-of-two", "the-second-token-of-two"]) {
      await page.locator(".light").getByText("Connected", { exact: true }).waitFor();
      await stop();
      await writeFile(join(folder, "token"), token);
      Object.assign(user, { token, prompts: 0 });
      await start([...RUN.args, "--http-token-file", "token"]);
      await page.locator(".banner").getByText("token has changed").waitFor();
      assert.equal(await page.locator(".light").innerText(), "Signed out");

      requests.length = 0;
      await page.clock.runFor(20_000);
      await page.getByRole("link", { name: "Fleet", exact: true }).press("Enter");
      await page.getByRole("heading", { name: "Fleet" }).waitFor();
      await page.clock.runFor(20_000);
      // The browser itself asks for the icon whenever the address changes.
      assert.deepEqual(requests.filter((url) => !url.endsWith("icon.svg")), []);
      assert.equal(user.prompts, 0);

      await page.getByRole("button", { name: "Sign in" }).press("Enter");
      await page.locator(".light").getByText("Connected", { exact: true }).waitFor();
      await page.getByRole("link", { name: "m", exact: true }).waitFor();
      assert.equal(user.prompts, 1);
    }
  });
});

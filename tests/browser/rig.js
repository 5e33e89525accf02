// A twind of the test's own, and a browser that looks at its page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

import { closedPort, privateBroker } from "./broker.js";

/** The longest wait for anything, in ms. The demo's link goes down twice in less. */
export const PATIENCE = Number(process.env.TWIND_PATIENCE_MS ?? 180_000);
/** How long twind may take to stop before it is killed, in ms. */
const GRACE = 60_000;

/** Waits until a chart has drawn some of its `readings`, `fans` or `dropouts`. */
export const drawn = (page, variable, what) =>
  page.locator(`[data-variable="${variable}"][data-${what}]:not([data-${what}="0"])`).waitFor();

/** Replaces a field's text as a user would, key by key. */
export async function typeInto(field, text) {
  await field.press("Control+a");
  await field.press("Delete");
  await field.pressSequentially(text);
}

/** Starts twind. Its `address` resolves once it has printed that. */
function start(args, cwd, port) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("TWIND")),
  );
  const child = spawn(process.env.TWIND, [...args, "--http", `127.0.0.1:${port}`], { cwd, env });
  const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
  let output = "";
  const address = new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const found = /(http:\/\/127\.0\.0\.1:[1-9]\d*)\D/.exec(output);
        if (found) resolve(found[1]);
      });
    }
    Promise.race([exited, sleep(PATIENCE, null, { ref: false })]).then(() =>
      reject(new Error("twind printed no address")),
    );
  });
  // Rejects if twind ends unasked, so that no wait outlasts it.
  const crashed = exited.then((status) =>
    child.killed ? new Promise(() => {}) : Promise.reject(new Error(`twind ended: ${status}`)),
  );
  async function stop() {
    child.kill("SIGINT");
    const killer = setTimeout(() => child.kill("SIGKILL"), GRACE);
    await exited;
    clearTimeout(killer);
  }
  return { address, crashed, stop, output: () => output };
}

/** Collects the page's errors, and its requests to any other origin. */
function watchForTrouble(page, address) {
  const errors = new Set();
  const faults = [];
  page.on("console", (message) => message.type() === "error" && errors.add(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol !== "data:" && origin !== address) faults.push(`asked for ${request.url()}`);
  });
  return { errors, faults };
}

/** Waits until the daemon at `address` has a broker and its subscriptions. */
async function subscribed(address) {
  const signal = AbortSignal.timeout(PATIENCE);
  while (!(await fetch(`${address}/readyz`, { signal })).ok) await sleep(50);
}

/**
 * Runs twind with `args` in a folder that holds `files`, opens its page and calls `look`.
 * `twind run` gets a broker of its own. `browser` has options for Playwright's `newPage`.
 * A daemon with one twin opens on that twin.
 *
 * An exception in the page or a foreign request fails the test. So does a console error, unless it
 * matches a pattern given to `expectErrors`. The browser itself logs each request that fails.
 */
export async function withPage({ args, files = {}, browser: options = {} }, look) {
  const folder = await mkdtemp(join(tmpdir(), "twind-page-"));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  const broker = args[0] === "run" ? await privateBroker(folder) : null;
  const port = await closedPort();
  let twind, browser, crash;
  const crashed = new Promise((_, reject) => (crash = reject));
  crashed.catch(() => {});

  async function launch(words = args) {
    twind = start(broker ? [...words, "--broker", broker.url] : words, folder, port);
    twind.crashed.catch(crash);
    const address = await twind.address;
    if (broker) await subscribed(address);
    return address;
  }

  try {
    const address = await launch();
    browser = await chromium.launch({
      executablePath: process.env.TWIND_CHROMIUM,
      args: ["--disable-gpu", "--disable-quic"],
      timeout: PATIENCE,
    });
    const page = await browser.newPage({ viewport: { width: 1280, height: 1400 }, ...options });
    page.setDefaultTimeout(PATIENCE);
    const { errors, faults } = watchForTrouble(page, address);
    const expected = [];
    const expectErrors = (pattern) => expected.push(pattern);
    await page.goto(`${address}/`);
    const stop = () => twind.stop();
    try {
      const rig = { page, address, folder, broker, stop, start: launch, expectErrors };
      await Promise.race([look(rig), crashed]);
    } catch (error) {
      console.error("The page reported:", errors, faults, await page.innerText("body"));
      throw error;
    }
    assert.deepEqual([...errors].filter((text) => !expected.some((one) => one.test(text))), []);
    assert.deepEqual(faults, []);
  } catch (error) {
    const log = await readFile(join(folder, "out", "run.log"), "utf8").catch(() => "");
    console.error(`twind printed:\n${twind?.output()}\n${log}`);
    throw error;
  } finally {
    await Promise.allSettled([browser?.close(), twind?.stop()]);
    await broker?.stop();
    await rm(folder, { recursive: true, force: true });
  }
}

// A twind of the test's own, and a browser that looks at its page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

/** The longest wait for anything, in ms. The demo's link goes down twice in less. */
const PATIENCE = 180_000;
/** How long twind may take to stop before it is killed, in ms. */
const GRACE = 60_000;

/** A loopback port on which nothing listens. */
export async function closedPort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts twind on a free port. Its `address` resolves once it has printed that. */
function start(args, cwd) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("TWIND")),
  );
  const child = spawn(process.env.TWIND, [...args, "--http", "127.0.0.1:0"], { cwd, env });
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
  crashed.catch(() => {});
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
    const url = request.url();
    if (!url.startsWith(`${address}/`) && !url.startsWith("data:")) faults.push(`asked for ${url}`);
  });
  return { errors, faults };
}

/**
 * Runs twind with `args` in a folder that holds `files`, opens its page and calls `look`.
 * A daemon with one twin opens on that twin.
 * An exception in the page or a foreign request fails the test, and so does a console error
 * before `look` calls `expectErrors`.
 */
export async function withPage({ args, files = {} }, look) {
  const folder = await mkdtemp(join(tmpdir(), "twind-page-"));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  const twind = start(args, folder);
  let browser;
  try {
    const address = await twind.address;
    browser = await chromium.launch({
      executablePath: process.env.TWIND_CHROMIUM,
      args: ["--disable-gpu", "--disable-quic"],
      timeout: PATIENCE,
    });
    const page = await browser.newPage({ viewport: { width: 1280, height: 1400 } });
    page.setDefaultTimeout(PATIENCE);
    const { errors, faults } = watchForTrouble(page, address);
    let checkErrors = () => assert.deepEqual([...errors], []);
    const expectErrors = () => {
      checkErrors();
      checkErrors = () => {};
    };
    await page.goto(`${address}/`);
    try {
      await Promise.race([look({ page, stop: twind.stop, expectErrors }), twind.crashed]);
    } catch (error) {
      console.error("The page reported:", errors, faults, await page.innerText("body"));
      throw error;
    }
    checkErrors();
    assert.deepEqual(faults, []);
  } catch (error) {
    const log = await readFile(join(folder, "out", "run.log"), "utf8").catch(() => "");
    console.error(`twind printed:\n${twind.output()}\n${log}`);
    throw error;
  } finally {
    await Promise.allSettled([browser?.close(), twind.stop()]);
    await rm(folder, { recursive: true, force: true });
  }
}

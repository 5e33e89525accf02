// A mosquitto of the test's own, on loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";

/** A loopback port on which nothing listens. */
export async function closedPort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts one, with its settings in `folder`. After `stop`, `start` brings it back on its port. */
export async function privateBroker(folder) {
  const port = await closedPort();
  const settings = join(folder, "mosquitto.conf");
  await writeFile(settings, `listener ${port} 127.0.0.1
allow_anonymous true
max_queued_messages 100000
`);
  let child, exited;
  const broker = {
    url: `mqtt://127.0.0.1:${port}`,
    async start() {
      child = spawn("/usr/sbin/mosquitto", ["-c", settings]);
      exited = once(child, "exit");
      await new Promise((resolve, reject) => {
        child.stderr.on("data", (text) => / running$/m.test(text) && resolve());
        exited.then(() => reject(new Error("mosquitto ended")), reject);
      });
    },
    async stop() {
      child.kill();
      await exited;
    },
    /** Sends each payload as JSON, in order. */
    async publish(topic, ...payloads) {
      const sender = spawn("mosquitto_pub",
        ["-h", "127.0.0.1", "-p", `${port}`, "-t", topic, "-q", "1", "-l"]);
      sender.stdin.end(payloads.map((payload) => `${JSON.stringify(payload)}\n`).join(""));
      const [status] = await once(sender, "exit");
      if (status !== 0) throw new Error(`mosquitto_pub ended: ${status}`);
    },
  };
  await broker.start();
  return broker;
}

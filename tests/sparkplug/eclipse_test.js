// The real binary between Eclipse's Sparkplug client and Eclipse's decoder. Run it with run.sh.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import mqtt from "mqtt";
import sparkplugClient from "sparkplug-client";
import sparkplugPayload from "sparkplug-payload";

import { closedPort } from "../browser/broker.js";

const codec = sparkplugPayload.get("spBv1.0");
const PATIENCE = 30_000;

const twinFile = (topic, fields) => `model = "dc_motor"
topic = "${topic}"
parameters.b = { value = 5.5e-4, sd = 1e-4 }
inputs.voltage = { field = "${fields[0]}", timeout = false }
sensors.speed = { field = "${fields[1]}", timeout = false }
alarms.fast = { when = "speed > 100" }
sync.publish = "100ms"`;

async function until(what, condition) {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(20)) {
    const found = await condition();
    if (found) return found;
  }
  throw new Error(`waited in vain for ${what}`);
}

/** A broker, a client that keeps all that it hears, and room for twind. */
async function rig(context) {
  const folder = mkdtempSync(`${tmpdir()}/twind-`);
  const port = await closedPort();
  const url = `mqtt://127.0.0.1:${port}`;
  const it = { folder, url, heard: [], log: "" };
  const start = (program, args) => {
    const child = spawn(program, args, { cwd: folder, timeout: 4 * PATIENCE });
    context.after(() => child.kill("SIGKILL"));
    child.stderr.on("data", (text) => (it.log += text));
    return child;
  };
  it.startBroker = () => start("mosquitto", ["-p", `${port}`]);
  it.twind = (...args) => start(process.env.TWIND, [...args, "--broker", url]);
  it.broker = it.startBroker();
  it.client = mqtt.connect(url, { reconnectPeriod: 50 }).on("error", () => {});
  it.client.on("message", (topic, bytes) => it.heard.push({ topic, bytes }));
  await until("the broker", () => it.client.connected);
  await new Promise((done) => it.client.subscribe("#", done));
  it.json = (topic) =>
    it.heard.filter((one) => one.topic === topic).map((one) => JSON.parse(one.bytes));
  it.state = (id) => it.json(`twind/${id}/state`).at(-1);
  const metrics = ["Drive/Voltage", "Drive/Speed"];
  writeFileSync(`${folder}/sparkplug.toml`, twinFile("spBv1.0/plant/DDATA/+/{id}", metrics));
  writeFileSync(`${folder}/json.toml`, twinFile("plant/{id}", ["voltage", "speed"]));
  context.after(() => {
    it.client.end(true);
    rmSync(folder, { recursive: true });
  });
  return it;
}

/** Eclipse's edge node with one motor. From its second birth on, JSON says all that it does. */
function edgeNode(context, it) {
  const node = sparkplugClient.newClient({
    serverUrl: it.url,
    username: "",
    password: "",
    groupId: "plant",
    edgeNode: "edge1",
    clientId: "edge1",
    mqttOptions: { reconnectPeriod: 0 },
  });
  context.after(() => node.client.end(true));
  const motor = { node, births: 0, timestamp: Date.now() - 5000 };
  const mirror = (fields) =>
    motor.births > 1 &&
    it.client.publish("plant/json", JSON.stringify({ timestamp: motor.timestamp, ...fields }));
  const giveBirth = () => {
    motor.births += 1;
    const { timestamp } = motor;
    node.publishNodeBirth({ timestamp, metrics: [] });
    const metrics = [
      { name: "Drive/Voltage", alias: 1, type: "Int8", value: -12 },
      { name: "Drive/Speed", alias: 2, type: "Double", value: -171 },
    ];
    node.publishDeviceBirth("m1", { timestamp, metrics });
    mirror({ voltage: -12, speed: -171 });
  };
  node.on("birth", giveBirth).on("ncmd", ({ metrics }) => {
    if (metrics.some((one) => one.name === "Node Control/Rebirth" && one.value)) giveBirth();
  });
  motor.send = (value, options) => {
    motor.timestamp += 10;
    const metrics = [{ alias: 2, type: "Double", value }];
    node.publishDeviceData("m1", { timestamp: motor.timestamp, metrics }, options);
    mirror({ speed: value });
  };
  return motor;
}

test("a twind that starts after the births gets a twin that equals JSON's", async (context) => {
  const it = await rig(context);
  const motor = edgeNode(context, it);
  await until("the birth", () => it.heard.some((one) => one.topic.includes("DBIRTH")));
  const recorder = it.twind("record", "#");
  let recording = "";
  recorder.stdout.on("data", (text) => (recording += text));
  await until("the recorder", () => it.client.publish("hello", "") && recording);
  it.twind("run", "sparkplug.toml", "json.toml");
  await until("twind", () => it.json("twind/_service/twind").length);
  motor.send(-171);
  await until("the rebirth", () => motor.births === 2);
  const ways = [undefined, { compress: true }, { compress: true, algorithm: "GZIP" }];
  for (let i = 0; i < 300; ++i) motor.send(-171 + Math.sin(i * i), ways[i % 3]);
  const { counts } = await until("the readings", () =>
    it.json("twind/_service/twind").find((status) => status.counts.accepted === 2 * 302),
  );
  assert.equal(counts.malformed, 0);
  assert.equal(motor.births, 2);

  const request = JSON.stringify({ from: motor.timestamp - 3000, to: motor.timestamp, step: 0.1 });
  const [ours, json] = await Promise.all(
    ["m1", "json"].map(async (id) => {
      it.client.publish(`twind/${id}/history`, request);
      return { ...(await until("a reply", () => it.json(`twind/${id}/reply`)[0])), id: "" };
    }),
  );
  assert.equal(ours.values.speed.length, 31, JSON.stringify(ours));
  assert.deepEqual(ours, json);

  motor.node.client.stream.destroy(); // The broker publishes its will.
  await until("the death", () => it.state("m1").signals.speed.status === "predicted");
  assert.equal(it.state("json").status, "live");

  recorder.kill("SIGINT");
  await once(recorder, "close");
  const rows = (file, id) =>
    spawnSync(process.env.TWIND, ["estimate", file, "-"], { cwd: it.folder, input: recording })
      .stdout.toString()
      .replaceAll(id, "");
  assert.ok(rows("sparkplug.toml", "m1").split("\n").length > 300);
  assert.equal(rows("sparkplug.toml", "m1"), rows("json.toml", "json"));
});

test("init asks for the births, and finds the metrics in them", async (context) => {
  const it = await rig(context);
  edgeNode(context, it);
  await until("the birth", () => it.heard.some((one) => one.topic.includes("DBIRTH")));
  const topic = "spBv1.0/plant/DDATA/edge1/+";
  const init = it.twind("init", "--topic", topic, "--model", "dc_motor", "--for", "3s");
  let file = "";
  init.stdout.on("data", (text) => (file += text));
  assert.deepEqual(await once(init, "close"), [0, null], it.log);
  assert.match(file, /^voltage = .*"Drive\/Voltage"/m);
  assert.match(file, /^speed = .*"Drive\/Speed"/m);
});

test("Eclipse's decoder reads all that twind publishes as an edge node", async (context) => {
  const it = await rig(context);
  const sent = (type = "") =>
    it.heard
      .filter(({ topic }) => RegExp(`^spBv1.0/plant/(?!NCMD)${type}[A-Z]*/twins`).test(topic))
      .map(({ topic, bytes }) => ({ topic, ...codec.decodePayload(bytes) }));
  const metric = (payload, name) => payload.metrics.find((one) => one.name === name);
  const session = (payload) => Number(metric(payload, "bdSeq").value);
  const twind = it.twind("run", "sparkplug.toml", "json.toml", "--sparkplug", "plant/twins");
  await until("twind", () => it.json("twind/_service/twind").length && sent("NBIRTH").length);
  it.client.publish("plant/m7", JSON.stringify({ voltage: 12, speed: 171 }));
  await until("the alarm", () => sent().some((one) => metric(one, "alarms/fast")?.value));
  await until("data", () => sent("DDATA").length > 3);

  const [birth] = sent("DBIRTH");
  assert.equal(birth.topic, "spBv1.0/plant/DBIRTH/twins/m7");
  assert.equal(metric(birth, "sd/speed").properties.engUnit.value, "rad/s");
  const last = sent("DDATA").findLast((one) => metric(one, "speed"));
  const published = () => it.json("twind/m7/state").map((state) => state.values.speed);
  await until("its state", () => published().includes(metric(last, "speed").value));

  const rebirth = { metrics: [{ name: "Node Control/Rebirth", type: "Boolean", value: true }] };
  it.client.publish("spBv1.0/plant/NCMD/twins", Buffer.from(codec.encodePayload(rebirth)));
  await until("a rebirth", () => sent("DBIRTH").length === 2);
  assert.deepEqual(sent("NBIRTH").map(session), [0, 0]);
  twind.kill("SIGHUP");
  await until("a reload", () => sent("DDEATH").length === 1 && sent("DBIRTH").length === 3);
  let seq = 0;
  for (const payload of sent()) {
    if (payload.topic.includes("NBIRTH")) seq = 0;
    assert.equal(Number(payload.seq), seq++ % 256);
    for (const { name, type } of payload.topic.includes("DDATA") ? payload.metrics : []) {
      assert.equal(type, metric(birth, name).type);
    }
  }
  assert.doesNotMatch(it.log, /rebirth|malformed/); // Its wildcard does not read its own devices.

  it.broker.kill("SIGKILL");
  await once(it.broker, "exit");
  it.startBroker();
  await until("a new session", () => {
    it.client.publish("spBv1.0/plant/NCMD/twins", Buffer.from(codec.encodePayload(rebirth)));
    return session(sent("NBIRTH").at(-1)) > 0;
  });
  twind.kill("SIGKILL");
  const death = await until("the will", () => sent("NDEATH")[0]);
  assert.equal(session(death), session(sent("NBIRTH").at(-1)));
});

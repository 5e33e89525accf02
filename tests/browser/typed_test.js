// How the forms read numbers and times, in a browser whose language is English or German.

import assert from "node:assert/strict";
import { test } from "node:test";

import { withPage } from "./rig.js";

/** Each case is a text, any unit, and the number meant or a pattern of the message. */
async function check(page, reader, cases) {
  const results = await page.evaluate(
    async ([name, all]) => {
      const readers = await import("/questions/typed_time.js");
      return all.map((words) => {
        try {
          return readers[name](...words);
        } catch (error) {
          return error.message;
        }
      });
    },
    [reader, cases.map((one) => one.slice(0, -1))],
  );
  cases.forEach((one, i) => {
    const compare = one.at(-1) instanceof RegExp ? assert.match : assert.deepEqual;
    compare(results[i], one.at(-1), `${one[0]} gave ${JSON.stringify(results[i])}`);
  });
}

const NUMBERS = [
  ...[
    ["12,5", 12.5], ["0,0006", 0.0006], ["0,250", 0.25], [",5", 0.5], ["5.", 5], ["+3", 3],
    ["−24", -24], ["– 24", -24], ["6e-4", 6e-4], ["1,5E−3", 0.0015], ["１２．５", 12.5],
    ["١٢٫٥", 12.5], ["1 250", 1250], ["1\u202f250,5", 1250.5], ["1’250.5", 1250.5],
    ["1,250.5", 1250.5], ["1.250,5", 1250.5], ["1,250,000", 1250000], ["12,34,567", 1234567],
    ["1234,567", 1234.567], ["1,250", /could be 1250 or 1.25\./], ["12 5", /not a number/],
    ["1,2,3", /not a number/], ["1.2.3", /not a number/], ["10³", /not a number/],
    ["1/2", /not a number/], ["5-3", /not a number/], ["0x10", /Leave out/], ["1e999", /too large/],
  ].map(([text, meant]) => [text, "", meant]),
  ["24 V", "V", 24], ["24v", "V", 24], ["2,2 kW", "W", 2200], ["500 W", "kW", 0.5],
  ["5 MW", "mW", 5e9], ["21 °C", "degC", 21], ["3 m²", "m^2", 3], ["2 min", "s", 120],
  ["70 °F", "degC", /Give it in degC/], ["3000 rpm", "rad/s", /Give it in rad\/s/],
  ["2 km2", "m2", /Give it in m2/], ["2k", "W", /Give it in W/],
];

const DURATIONS = [
  ["90", 90], ["5 sec", 5], ["2 minutes", 120], ["1h30min", 5400], ["1h30", 5400],
  ["1,5 h", 5400], ["1 hour and 30 minutes", 5400], ["2 Std.", 7200], ["250ms", 0.25],
  ["in 2 days", 172800], ["1 200 s", 1200], ["1,500 s", /could be/], ["-5s", /not a length/],
  ["5 5", /not a length/], ["30min 1h", /not a length/], ["2 months", /not a length/],
  ["200 y", /100 years/],
];

test("numbers and times are read as they are meant, or refused", () =>
  withPage(
    { args: ["demo", "--out", "out"], browser: { locale: "en-GB", timezoneId: "Europe/Berlin" } },
    async ({ page, address }) => {
      await check(page, "readValue", [...NUMBERS, ["1.250", "", 1.25]]);
      await check(page, "readDuration", DURATIONS);
      // The clocks go forward in this night.
      const evening = Date.parse("2026-03-28T22:00:00+01:00");
      const morning = { seconds: 8 * 3600, at: "2026-03-29T05:00:00.000Z" };
      await check(page, "readWhen", [
        ["at 7:00", evening, morning],
        ["7 am", evening, morning],
        ["07:00", evening, { ofDay: true }, morning],
        ["7:00", evening, /a length or a time of day/],
        ["at 25:00", evening, /not a time of day/],
      ]);

      const german = await page.context().browser().newPage({ locale: "de-DE" });
      await german.goto(address);
      await check(german, "readValue", [
        ...NUMBERS,
        ["1.125", "", /could be 1125 or 1.1250/],
        ["1.1250", "", 1.125],
      ]);
    },
  ));

// "What is wrong": failed machines, active alarms and the latest diagnosis. It heads a twin's view.

import { element, setText } from "../common/dom.js";
import { formatDuration, formatEstimate, formatNumber, formatPercent } from "../common/format.js";
import { badge, patch } from "../common/widgets.js";
import { failedMachines } from "../line/recent.js";
import { aboutSignal, described, when } from "./words.js";

/** @import { Alarm, Cause, Diagnosis, Info, State } from "./types.js" */
/** @import { Mark } from "../charts/record.js" */

/** Causes are in sight while they are this likely, and among the first few. The rest fold away. */
const LIKELY = 0.05;
const MOST_IN_SIGHT = 3;

/**
 * The unit of a cause's size, and what it is a change of.
 * @param {Info} info
 * @param {string} name
 * @returns {{unit?: string, description?: string}}
 */
function aboutCause(info, name) {
  if (name === "unknown") return { description: "Something else, or no one change" };
  const own = info.faults?.[name];
  const { signal, kind } = own ?? /^(?<signal>.+)\.(?<kind>offset|gain)$/.exec(name)?.groups ?? {};
  if (signal !== undefined && Object.hasOwn(info.signals, signal)) {
    return kind === "gain"
      ? { description: `What ${signal} reads, over the truth` }
      : { unit: aboutSignal(info, signal).unit, description: `What ${signal} reads too much` };
  }
  const parameter = own?.parameter ?? name;
  const { unit, description } = info.variables[parameter] ?? info.settable[parameter] ?? {};
  return { unit, description: [own?.parameter, description].filter(Boolean).join(": ") };
}

/**
 * @param {Info} info
 * @param {Cause} cause
 * @param {number} now
 */
function causeRow(info, { name, probability, from, to, sd, since, over }, now) {
  const { unit = "", description } = aboutCause(info, name);
  const size = `from ${formatNumber(from)} to ${formatEstimate(to, sd)} ± ${formatNumber(sd, 2)}`;
  const ramp = over ? `, over ${formatDuration(over)}` : "";
  return element(
    "li",
    { class: "cause" },
    described(name, description),
    element(
      "span",
      { class: "cause-chance" },
      element("meter", { value: probability, "aria-hidden": "true" }),
      formatPercent(probability),
    ),
    element("span", {}, since && `${size} ${unit}`.trim()),
    element("span", { class: "muted" }, since && `began ${when(Date.parse(since), now)}${ramp}`),
  );
}

/** @param {Info} info */
function diagnosisPart(info) {
  const [verdict, age] = [element("span"), element("span", { class: "muted" })];
  const [likely, others] = [element("ul"), element("ul")];
  const summary = element("summary", { class: "muted" });
  const folded = element("details", {}, summary, others);
  const head = element("p", { class: "trouble-row" }, badge("diagnosis"), age, verdict);
  const node = element("div", { class: "diagnosis", hidden: true }, head, likely, folded);
  return {
    node,
    /**
     * @param {Diagnosis | null} diagnosis
     * @param {number} now
     */
    show(diagnosis, now) {
      node.hidden = !diagnosis;
      if (!diagnosis) return;
      const { time, message, causes } = diagnosis;
      // Its message counts back from when it was made, so that time comes first.
      setText(age, `As judged at ${when(Date.parse(time), now)}:`);
      setText(verdict, message);
      const rows = causes.map((cause) => causeRow(info, cause, now));
      const count = causes.filter(({ probability }) => probability >= LIKELY).length;
      const inSight = Math.max(1, Math.min(MOST_IN_SIGHT, count));
      patch(likely, rows.slice(0, inSight));
      patch(others, rows.slice(inSight));
      folded.hidden = rows.length <= inSight;
      setText(summary, `Less likely causes (${rows.length - inSight})`);
    },
  };
}

/**
 * What a forecast says of an alarm, and whether that is up to date.
 * @param {Alarm} alarm
 */
function alarmNotes({ probability, in: left, judged }) {
  const notes = [];
  if (typeof left === "number") {
    notes.push(left > 0 ? `about ${formatDuration(Math.ceil(left))} left` : "no time left");
  }
  if (probability !== undefined) notes.push(`${formatPercent(probability)} chance`);
  if (judged === false) notes.push("as last judged");
  return notes.join(", ");
}

/**
 * @param {Info} info
 * @param {State} state
 * @param {Mark[]} events
 */
function troubleRows(info, { time, values, alarms = {} }, events) {
  /** @type {(event: string, end: string, name: string, notes?: string) => HTMLElement} */
  function row(event, end, name, notes) {
    const last = events
      .filter((each) => each.subject === name && [event, end].includes(each.event))
      .at(-1);
    const since = last?.event === event && `since ${when(last.time, Date.parse(time))}`;
    return element(
      "li",
      { class: "trouble-row" },
      badge(event, "bad"),
      element("strong", {}, name),
      notes ? element("span", {}, notes) : null,
      since && element("span", { class: "muted" }, since),
    );
  }
  const active = Object.entries(alarms).filter(([, alarm]) => alarm.active);
  return [
    ...failedMachines(info, values).map((name) => row("failed", "repaired", name)),
    ...active
      .sort(([, a], [, b]) => (a.in ?? 0) - (b.in ?? 0))
      .map(([name, alarm]) => row("alarm", "cleared", name, alarmNotes(alarm))),
  ];
}

/** @param {Info} info */
export function troubleCard(info) {
  const list = element("ul", { class: "troubles" });
  const diagnosed = diagnosisPart(info);
  const node = element(
    "section",
    { class: "card trouble", "aria-label": "What is wrong", hidden: true },
    element("h2", {}, "What is wrong"),
    list,
    diagnosed.node,
  );
  /** @type {State | null} */
  let state = null;
  /** @type {Mark[]} */
  let events = [];
  /** @type {Diagnosis | null} */
  let diagnosis = null;

  function show() {
    if (!state) return;
    const rows = troubleRows(info, state, events);
    patch(list, rows);
    list.hidden = rows.length === 0;
    diagnosed.show(diagnosis, Date.parse(state.time));
    node.hidden = list.hidden && !diagnosis;
    node.classList.toggle("bad", !list.hidden);
  }

  return {
    node,
    /** @param {State} latest */
    update(latest) {
      state = latest;
      show();
    },
    /** @param {{record: {events: Mark[]}, diagnosis?: Diagnosis | null}} feed */
    showFeed(feed) {
      events = feed.record.events;
      diagnosis = feed.diagnosis ?? null;
      show();
    },
  };
}

// A chart's cursor and the words beside it, moved by the mouse, a tap or the keys.

import { element } from "../common/dom.js";
import { patch } from "../common/widgets.js";
import { placeOf } from "./paint.js";
import { formatMoment, pointAt } from "./pointing.js";

/** Shift and an arrow move the cursor by this many pixels. It is more than a mark's reach. */
const STRIDE = 10;

export class Readout {
  #words = element("div", { class: "readout", role: "status", hidden: true });
  #cursor = element("div", { class: "cursor", hidden: true });
  nodes = [this.#cursor, this.#words];
  /** @type {import("./pointing.js").Spot | null} */
  #spot = null;
  /** @type {{plot: import("./plot.js").Plot, scale: import("./paint.js").Scale} | null} */
  #drawn = null;

  /** @param {HTMLElement} frame What holds the graph, and has the focus. */
  constructor(frame) {
    /** @param {PointerEvent} event */
    const follow = ({ clientX, clientY }) => {
      const { left, top } = frame.getBoundingClientRect();
      this.#words.ariaLive = "off";
      this.#moveTo({ x: clientX - left, y: clientY - top });
    };
    frame.addEventListener("pointerdown", follow);
    frame.addEventListener("pointermove", follow);
    frame.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") this.#moveTo(null); // A tap's words stay until the next.
    });
    frame.addEventListener("pointercancel", () => this.#moveTo(null));
    frame.addEventListener("blur", () => this.#moveTo(null));
    frame.addEventListener("keydown", (event) => this.#press(event));
  }

  /**
   * The chart moves on under a pointer at rest, so the words are found again each time.
   * @param {import("./plot.js").Plot} plot
   * @param {import("./paint.js").Scale | null} scale Null if nothing is drawn.
   */
  update(plot, scale) {
    this.#drawn = scale && { plot, scale };
    this.#moveTo(this.#spot);
    this.#words.ariaLive = "off"; // Only what a key asked for is read aloud.
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#drawn || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") return this.#moveTo(null);
    const { plot, scale } = this.#drawn;
    const { x: left, w: width } = scale.area;
    const arrow = event.shiftKey && ["ArrowLeft", "ArrowRight"].includes(event.key);
    if (!arrow && !["p", "n"].includes(event.key)) return;
    event.preventDefault();
    this.#words.ariaLive = "polite";
    const way = ["ArrowLeft", "p"].includes(event.key) ? -1 : 1;
    const x = this.#spot?.x ?? (way < 0 ? left + width + 1 : left - 1);
    if (arrow) {
      return this.#moveTo({ x: Math.min(left + width, Math.max(left, x + way * STRIDE)), y: -99 });
    }
    const times = [
      ...[...plot.events, ...(plot.onset ? [plot.onset] : [])].map(({ time }) => time),
      ...plot.dropouts.map(
        ({ from, to }) => (Math.max(from, plot.from) + Math.min(to, plot.to, plot.now)) / 2,
      ),
    ];
    const [next] = [
      ...times.map((time) => [scale.x(time), -99]),
      ...plot.readings.filter(({ refused }) => refused).map((one) => placeOf(scale, one)),
    ]
      .filter(([across]) => way * (across - x) > 0.5 && across >= left && across <= left + width)
      .sort((a, b) => way * (a[0] - b[0]));
    if (next) this.#moveTo({ x: next[0], y: next[1] });
  }

  /** @param {import("./pointing.js").Spot | null} spot */
  #moveTo(spot) {
    this.#spot = spot;
    this.#words.hidden = this.#cursor.hidden = true;
    if (!spot || !this.#drawn) return;
    const { plot, scale } = this.#drawn;
    const { area } = scale;
    if (spot.x < area.x || spot.x > area.x + area.w) return;
    const { time, lines } = pointAt(plot, scale, spot);
    patch(this.#words, [
      element("p", { class: "muted" }, formatMoment(time, plot.to - plot.from)),
      ...lines.map((line) => element("p", {}, line)),
    ]);
    this.#words.hidden = this.#cursor.hidden = false;
    const [x, width] = [scale.x(time), this.#words.offsetWidth];
    const fitsRight = x + STRIDE + width <= area.x + area.w;
    const left = fitsRight ? x + STRIDE : x - STRIDE - width;
    // With no room on either side, as on a phone, it goes above the graph.
    this.#words.classList.toggle("above", left < 0);
    this.#words.style.left = `${Math.max(0, left)}px`;
    Object.assign(this.#cursor.style, { left: `${x}px`, height: `${area.h}px` });
  }
}

// A twin's charts, kept supplied with its record.

import { ApiError, isGone } from "../common/api.js";
import { poll } from "../common/poll.js";
import { chartPanel } from "./chart_panel.js";
import { Feed } from "./feed.js";

const CHART_MS = 500;

/**
 * @param {import("../twin/types.js").Info} info
 * @param {import("../frame/link.js").Link} link
 * @param {AbortSignal} signal Aborts when the view is left.
 * @param {{gone: () => void, fed: (feed: Feed) => void}} tell That the twin is no more, and that
 *   the feed has moved on.
 */
export function liveCharts(info, link, signal, tell) {
  const feed = new Feed(info.id);
  const charts = chartPanel(info, poll(advance, CHART_MS, signal), signal);
  let store = link.status?.store;

  async function advance() {
    let failure = "";
    if (store === "failing" && link.status?.store === "ok") feed.reset();
    store = link.status?.store;
    try {
      await feed.advance(charts.span());
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isGone(error) && !signal.aborted) return tell.gone();
      if (error.status !== 0) failure = error.message; // Or else the banner says so.
    }
    if (signal.aborted) return;
    charts.showRecord(feed.record, failure);
    tell.fed(feed);
  }

  return {
    node: charts.node,
    showState: charts.showState,
    showForecast: charts.showForecast,
    /** Fetches the record afresh, as it must be after a break in the connection. */
    reset: () => feed.reset(),
  };
}

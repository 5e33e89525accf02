// A twin's charts, kept supplied with its record.

import { ApiError, isGone } from "../common/api.js";
import { element, setText } from "../common/dom.js";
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
  const feed = new Feed(info);
  const charts = chartPanel(info, poll(advance, CHART_MS, signal), signal);
  const problem = element("p", { class: "card bad problem", role: "status", hidden: true });

  async function advance() {
    try {
      await feed.advance(charts.span(), link.status?.store === "ok");
      problem.hidden = true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isGone(error) && !signal.aborted) return tell.gone();
      setText(problem, `The charts may be incomplete: ${error.message}`);
      problem.hidden = error.status === 0; // The banner says so.
    }
    if (signal.aborted) return;
    charts.showRecord(feed.record);
    tell.fed(feed);
  }

  return {
    node: element("div", { class: "stack" }, problem, charts.node),
    showState: charts.showState,
    showForecast: charts.showForecast,
    /** Fetches the record afresh, as it must be after a break in the connection. */
    reset: () => feed.reset(),
  };
}

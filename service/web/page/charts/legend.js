// The keys to what the charts draw.

import { element } from "../common/dom.js";
import { labelOf } from "./futures.js";

/**
 * @param {import("../twin/types.js").Info} info
 * @param {import("./plot.js").Scene} scene
 */
export function legendKeys(info, { record, outlook }) {
  const roles = Object.values(info.signals).map(({ role }) => role);
  const keys = {
    estimate: info.flow ? "Twin" : "Twin ± 2 sd",
    reading: roles.includes("sensor") && "Reading",
    refused: roles.includes("sensor") && !info.flow && "Refused",
    reference: roles.includes("reference") && "Reference",
    dropout: "Dropout",
    event: "Event",
    onset: record.diagnosis?.causes?.[0]?.since && "Diagnosed onset",
    baseline: outlook && `${labelOf(outlook, "baseline")}, 5–95%`,
    planned: outlook?.planned && `${labelOf(outlook, "planned")}, 5–95%`,
    threshold: outlook?.threshold && "Threshold",
  };
  return Object.entries(keys).flatMap(([key, label]) =>
    label ? [element("li", { class: `key-${key}` }, label)] : [],
  );
}

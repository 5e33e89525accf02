// The bar on top of every view, and the banner that says when what is shown cannot be trusted.

import { element, setText } from "../common/dom.js";
import { formatClock } from "../common/format.js";

/** @param {import("./types.js").Status} status */
function troubleIn(status) {
  if (!status.connected) return "The daemon is not connected to its broker, so no samples arrive.";
  return status.store === "failing" ? "The daemon cannot write to its store." : "";
}

export function header() {
  const daemon = element("span", { class: "muted daemon-name" });
  const light = element("span", { class: "light" }, "Connecting");
  const banner = element("p", { class: "banner", role: "alert", hidden: true });
  const brand = element(
    "a",
    { class: "brand", href: "#/" },
    element("img", { src: "icon.svg", alt: "" }),
    "twind",
  );
  const fleet = element("nav", {}, element("a", { href: "#/" }, "Fleet"));
  const node = element(
    "header",
    { class: "top" },
    element("div", { class: "bar" }, brand, fleet, daemon, light),
    banner,
  );
  let heard = Date.now();

  /** @param {import("./types.js").Status | null} status Null when the daemon is lost. */
  function update(status) {
    const trouble = status
      ? troubleIn(status)
      : `Lost the daemon at ${formatClock(heard)}. What you see is from then. Trying again…`;
    setText(banner, trouble);
    banner.hidden = trouble === "";
    node.className = `top ${!status ? "bad" : trouble ? "warn" : "good"}`;
    setText(light, status ? "Connected" : "Disconnected");
    if (!status) return;
    heard = Date.now();
    setText(
      daemon,
      [status.name, status.shard && `shard ${status.shard}`, status.version]
        .filter(Boolean)
        .join(" · "),
    );
  }

  return { node, update };
}

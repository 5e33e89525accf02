// The bar on top of every view, and the banner that says when what is shown cannot be trusted.

import { signedOut } from "../common/api.js";
import { element, setText } from "../common/dom.js";
import { formatClock } from "../common/format.js";
import { fleetAddress } from "../fleet/settings.js";

/**
 * The word beside the light, and the banner's text.
 * @param {import("./types.js").Status | null} status
 * @param {number} heard When the last status came.
 */
function conditionOf(status, heard) {
  const since = `at ${formatClock(heard)}. What you see is from then.`;
  if (signedOut.aborted) {
    return ["Signed out", `The daemon's token has changed. Signed out ${since}`];
  }
  if (!status) return ["Disconnected", `Lost the daemon ${since} Trying again…`];
  const store = status.store === "failing" ? "The daemon cannot write to its store." : "";
  if (status.connected) return [store ? "Store failing" : "Connected", store];
  const broker = "The daemon is not connected to its broker, so no samples arrive.";
  return ["No broker", `${broker} ${store}`.trim()];
}

export function header() {
  const daemon = element("span", { class: "muted daemon-name" });
  const light = element("span", { class: "light" }, "Connecting");
  const message = element("span");
  const signIn = element("button", { type: "button", onclick: () => location.reload() }, "Sign in");
  const banner = element("p", { class: "banner", role: "alert", hidden: true }, message, signIn);
  const brand = element(
    "a",
    { class: "brand", href: "#/" },
    element("img", { src: "icon.svg", alt: "" }),
    "twind",
  );
  const fleet = element("a", {}, "Fleet");
  const node = element(
    "header",
    { class: "top" },
    element("div", { class: "bar" }, brand, element("nav", {}, fleet), daemon, light),
    banner,
  );
  let heard = Date.now();

  /** @param {import("./types.js").Status | null} status Null when the daemon is lost. */
  function update(status) {
    const [word, trouble] = conditionOf(status, heard);
    setText(message, trouble);
    signIn.hidden = !signedOut.aborted;
    banner.hidden = trouble === "";
    node.className = `top ${!status ? "bad" : trouble ? "warn" : "good"}`;
    setText(light, word);
    if (!status) return;
    heard = Date.now();
    setText(
      daemon,
      [status.name, status.shard && `shard ${status.shard}`, status.version]
        .filter(Boolean)
        .join(" · "),
    );
  }

  /** Has the Fleet link lead to the list as it was left. */
  function relink() {
    fleet.href = fleetAddress();
  }

  return { node, update, relink };
}

// The frame of the page, and the view that the address names: `#/` or `#/twins/ID`.

import { readAddress } from "./common/address.js";
import { get } from "./common/api.js";
import { element } from "./common/dom.js";
import { fleetView } from "./fleet/fleet_view.js";
import { header } from "./frame/header.js";
import { Link } from "./frame/link.js";
import { twinView } from "./twin/twin_view.js";
import { twinAddress } from "./common/widgets.js";

const top = header();
const link = new Link(top.update);
const main = element("main", { tabindex: -1 });
let leaving = new AbortController();
/** @type {string | null} The twin that is in view. */
let shown = null;

/** The id in the address, or null for the fleet. */
function addressedTwin() {
  const id = /^#\/twins\/(.+)$/.exec(readAddress().view)?.[1];
  try {
    return id === undefined ? null : decodeURIComponent(id);
  } catch {
    return id ?? null; // Typed by hand, with a bare percent sign.
  }
}

function route() {
  leaving.abort();
  leaving = new AbortController();
  const id = addressedTwin();
  document.title = `${id ?? "Fleet"} · twind`;
  const { signal } = leaving;
  main.replaceChildren(
    id === null ? fleetView(link, signal, shown, top.relink) : twinView(id, link, signal),
  );
  shown = id;
  top.relink();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  main.querySelector(/** @type {"input"} */ ("input[type=search]"))?.focus();
}

document.body.append(top.node, main);
if (location.hash === "") {
  /** @type {import("./fleet/types.js").Fleet | null} */
  const fleet = await get("api/twins?limit=1").catch(() => null);
  if (fleet?.total === 1)
    history.replaceState(null, "", location.href + twinAddress(fleet.twins[0].id));
}
addEventListener("hashchange", route);
addEventListener("keydown", focusSearch);
route();

// The view's own settings, kept in the address after a `?`, so that Back, a reload and a shared
// link all find it as it was left.

/** The address's view, such as `#/twins/m1`, and its settings. */
export function readAddress() {
  const [view, ...rest] = location.hash.split("?");
  return { view, settings: new URLSearchParams(rest.join("?")) };
}

/**
 * Changes some settings in place, with no new entry in the history. An empty one is left out.
 * @param {Record<string, string>} changes
 */
export function writeSettings(changes) {
  const { view, settings } = readAddress();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") settings.delete(key);
    else settings.set(key, value);
  }
  const query = String(settings);
  const page = location.href.split("#")[0];
  history.replaceState(null, "", `${page}${view || "#/"}${query && "?"}${query}`);
}

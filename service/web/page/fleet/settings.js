// How the fleet is searched, filtered, sorted and paged, as kept in the address.

import { readAddress, writeSettings } from "../common/address.js";

/**
 * @typedef {object} Settings
 * @property {string} search
 * @property {string} show
 * @property {string} sort As `api/twins` takes it.
 * @property {string[]} columns Names of variables.
 * @property {number} page From 1.
 */

export const PAGE_ROWS = 50;
export const MOST_COLUMNS = 12;
const MOST_PAGES = 100000 / PAGE_ROWS;
const USUAL_SORT = "urgency";
const SORTS = /^-?(urgency|id|model|status|left|age|values\..+)$/;
const STORAGE_KEY = `fleet ${location.pathname}`;

let latest = "#/";
withStorage((storage) => (latest = storage.getItem(STORAGE_KEY) ?? latest));

/** @param {(storage: Storage) => unknown} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // The browser allows none, so a twin's view that is reloaded leads back to the whole fleet.
  }
}

/** The address of the fleet as this tab last showed it. */
export function fleetAddress() {
  return latest;
}

/**
 * A name may itself hold a comma.
 * @param {string[]} names
 */
function joinNames(names) {
  return names.map((name) => name.replace(/[%,]/g, encodeURIComponent)).join(",");
}

/** @param {string} list */
function splitNames(list) {
  const names = list.split(",").map((name) => name.replace(/%25|%2C/gi, decodeURIComponent));
  return [...new Set(names)].filter(Boolean);
}

/**
 * Those in the address. One that makes no sense is as if it were left out.
 * @param {string[]} filters The words for `show`, with the usual one first.
 * @returns {Settings}
 */
export function readSettings(filters) {
  const given = Object.fromEntries(readAddress().settings);
  const { search = "", show = "", sort = "", columns = "", page = "" } = given;
  return {
    search,
    show: filters.includes(show) ? show : filters[0],
    sort: SORTS.test(sort) ? sort : USUAL_SORT,
    columns: splitNames(columns).slice(0, MOST_COLUMNS),
    page: Math.min(MOST_PAGES, Math.max(1, parseInt(page, 10) || 1)),
  };
}

/**
 * Writes them into the address, and gives them as they then stand: the order by a variable goes
 * with its column.
 * @param {Settings} settings
 * @returns {Settings}
 */
export function keepSettings(settings) {
  const { search, show, columns, page } = settings;
  const variable = /^-?values\.(.+)$/.exec(settings.sort)?.[1];
  const sort = variable && !columns.includes(variable) ? USUAL_SORT : settings.sort;
  writeSettings({
    search,
    show: show === "all" ? "" : show,
    sort: sort === USUAL_SORT ? "" : sort,
    columns: joinNames(columns),
    page: page === 1 ? "" : `${page}`,
  });
  latest = location.hash;
  withStorage((storage) => storage.setItem(STORAGE_KEY, latest));
  return { ...settings, sort };
}

/** @param {Settings} settings */
export function requestFor({ search, show, sort, columns, page }) {
  const [offset, limit] = [(page - 1) * PAGE_ROWS, PAGE_ROWS].map(String);
  const keys = { search, show, sort, columns: joinNames(columns), offset, limit };
  return `api/twins?${new URLSearchParams(keys)}`;
}

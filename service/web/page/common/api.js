// Requests to the daemon. Paths are relative, so that a proxy may mount the page anywhere.

const READ_TIMEOUT_MS = 15000;
const NO_TOKEN = "the daemon no longer takes this page's token";

const refusal = new AbortController();

/** Aborts when the daemon turns down the page's token. Nothing more is sent until a reload. */
export const signedOut = refusal.signal;

/** A request that failed. `status` is the HTTP status, or 0 if nothing answered. */
export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Whether a request failed because there is no such twin.
 * @param {unknown} error
 */
export function isGone(error) {
  return error instanceof ApiError && error.status === 404;
}

/**
 * A page opened as user:token@host may not fetch an address that repeats those.
 * @param {string} path
 */
export function addressOf(path) {
  return new URL(path, location.origin + location.pathname);
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function request(path, options) {
  if (signedOut.aborted) throw new ApiError(NO_TOKEN, 401);
  // With this header, the daemon's refusal does not make the browser ask for a login.
  const headers = { ...options.headers, "X-Requested-With": "twind" };
  const response = await fetch(addressOf(path), { ...options, headers }).catch(() => {
    throw new ApiError("the daemon does not answer", 0);
  });
  if (response.status === 401) {
    refusal.abort();
    throw new ApiError(NO_TOKEN, 401);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply !== null) return reply;
  throw new ApiError(reply?.error ?? `unreadable reply (HTTP ${response.status})`, response.status);
}

/**
 * The JSON at `path`. Throws an ApiError with the daemon's own words.
 * @param {string} path
 */
export function get(path) {
  return request(path, { cache: "no-store", signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

/**
 * The reply to `body`. Throws as `get` does.
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} signal Closes the connection, and so has the daemon give up the work.
 */
export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

/**
 * @param {string} id
 * @param {string} leaf Such as `state` or `forecast`.
 */
export function twinPath(id, leaf) {
  return `api/twins/${encodeURIComponent(id)}/${leaf}`;
}

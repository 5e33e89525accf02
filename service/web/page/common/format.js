// Numbers, times and names as people read them.

/** Stands for a value that is not known. */
export const UNKNOWN = "–";

/**
 * A value to `digits` significant digits, with no trailing zeros. Words stay as they are.
 * @param {number | string | null | undefined} value
 */
export function formatNumber(value, digits = 4) {
  if (typeof value === "string") return value;
  if (typeof value !== "number" || !Number.isFinite(value)) return UNKNOWN;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) {
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  }
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/**
 * An estimate, down to the second digit of its standard deviation.
 * @param {number | string | null | undefined} value
 * @param {number | null | undefined} sd
 */
export function formatEstimate(value, sd) {
  if (typeof value !== "number" || !value || !sd) return formatNumber(value, 5);
  const magnitude = Math.floor(Math.log10(Math.abs(value)));
  const digits = Math.min(6, Math.max(2, magnitude - Math.floor(Math.log10(sd)) + 2));
  return magnitude < -4 || magnitude >= digits
    ? formatNumber(value, digits)
    : value.toPrecision(digits);
}

/**
 * A chance that is not quite certain never reads 0% or 100%.
 * @param {number} share
 */
export function formatPercent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en-US");
}

/**
 * Such as "40 ms", "2.5 s" or "3.2 h".
 * @param {number | null | undefined} seconds
 */
export function formatDuration(seconds) {
  if (typeof seconds !== "number") return UNKNOWN;
  const size = Math.abs(seconds);
  if (size === 0) return "0 s";
  if (size < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  const [unit, length] =
    size < 60 ? ["s", 1] : size < 3600 ? ["min", 60] : size < 172800 ? ["h", 3600] : ["d", 86400];
  return `${Number((seconds / length).toFixed(1))} ${unit}`;
}

/**
 * The time of day where the reader is.
 * @param {string | number} time ISO 8601, or milliseconds since 1970.
 */
export function formatClock(time) {
  return new Date(time).toTimeString().slice(0, "00:00:00".length);
}

/**
 * A key such as `too_late` as a label: "Too late".
 * @param {string} key
 */
export function formatKey(key) {
  return key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
}

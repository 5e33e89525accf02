// Lengths of time, and times of day, as people type them.

import { Mistyped, decimalOf, plain, readNumber } from "./typed_number.js";

/** @typedef {{seconds: number, at?: string}} When From now; `at` if it was a time of day. */

/** @type {[number, RegExp][]} From the longest down. */
const UNITS = [
  [365 * 86400, /^(y|yrs?|years?|jahre?|ans?|años?)$/],
  [7 * 86400, /^(w|wks?|weeks?|wochen?|semaines?|semanas?)$/],
  [86400, /^(d|days?|tage?|j|jours?|d[ií]as?)$/],
  [3600, /^(h|hrs?|hours?|std|stunden?|heures?|horas?)$/],
  [60, /^(m|mn|mins?|minut(es?|en|os?))$/],
  [1, /^(s|secs?|seconde?s?|sek|sekunden?|seg|segundos?)$/],
  [1e-3, /^(ms|msecs?|milliseconds?)$/],
];
const PART =
  /([.,]?\d(?:[\d.,]|[ '](?=\d{3}\b))*(?:e[+-]?\d+)?) ?(\p{L}*)(?:\.(?!\d))?,? ?(?:and )?/guy;
const LONGEST = 100 * 365 * 86400;

/**
 * Seconds, from such as `90`, `5 sec`, `1,5 h` or `1h30min`. Throws Mistyped.
 * @param {string} text
 */
export function readDuration(text) {
  const words = plain(text).toLowerCase().replace(/^(in |after |\+ ?)/, "");
  const unread = () =>
    new Mistyped(`“${text.trim()}” is not a length of time. Write one such as 90 s or 1 h 30 min.`);
  const parts = [...words.matchAll(PART)];
  if (parts.length === 0 || parts.map(([all]) => all).join("") !== words) throw unread();
  let seconds = 0;
  let last = Infinity;
  for (const [index, [, digits, word]] of parts.entries()) {
    const [mantissa, exponent = 0] = digits.split("e");
    // A number alone is seconds, and one that ends `1h30` is minutes.
    const implied = index === 0 ? 1 : last === 3600 || last === 60 ? last / 60 : undefined;
    const size = word ? UNITS.find(([, names]) => names.test(word))?.[0] : implied;
    const decimal = decimalOf(mantissa);
    if (!size || size >= last || !decimal || (!word && index < parts.length - 1)) throw unread();
    seconds += Number(`${decimal}e${exponent}`) * size;
    last = size;
  }
  if (seconds > LONGEST) throw new Mistyped("That is over 100 years.");
  return seconds;
}

/**
 * A length of time from now, or a time of day such as `at 7:30` or `7 pm`. Throws Mistyped.
 * @param {string} text
 * @param {number} now The twin's, in ms.
 * @param {{ofDay?: boolean, after?: number}} options Whether the field asks for a time of day, so
 *   that `7:30` alone is one; and the seconds from now after which it next comes round.
 * @returns {When}
 */
export function readWhen(text, now, { ofDay = false, after = 0 } = {}) {
  const words = plain(text).toLowerCase();
  if (words === "now") return { seconds: 0 };
  const [, at, hours, minutes, seconds = 0, half] =
    /^(at |until )?(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)? ?(am|pm)?$/.exec(words) ?? [];
  if (!at && !minutes && !half) return { seconds: readDuration(text) };
  if (!at && !half && !ofDay) {
    throw new Mistyped(
      `“${words}” could be a length or a time of day. Write such as 1 h 30 min, or “at ${words}”.`,
    );
  }
  if (Number(hours) > (half ? 12 : 24)) throw new Mistyped(`“${words}” is not a time of day.`);
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours) % 24;
  const time = new Date(now + 1000 * after);
  const onTheDay = () => time.setHours(hour, Number(minutes ?? 0), Number(seconds), 0);
  if (onTheDay() < now + 1000 * after) {
    time.setDate(time.getDate() + 1);
    onTheDay();
  }
  return { seconds: (time.getTime() - now) / 1000, at: time.toISOString() };
}

/**
 * As `readNumber`, but a value whose unit is one of time may be in any other.
 * @param {string} text
 * @param {string} unit
 */
export function readValue(text, unit) {
  const size = /^(ms|s|min|h|d)$/.test(unit) && UNITS.find(([, names]) => names.test(unit))?.[0];
  const hasUnit = /\p{L}/u.test(plain(text).replace(/e[+-]?\d+$/i, ""));
  const isNegative = plain(text).startsWith("-");
  return size && hasUnit && !isNegative ? readDuration(text) / size : readNumber(text, unit);
}

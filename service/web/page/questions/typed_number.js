// Numbers as people type them, in any locale. What could mean two things is never guessed.

/** Text that cannot be read. Its message is for the person who typed it. */
export class Mistyped extends Error {}

const SIGNED = String.raw`([+-]?) ?((?:\d|[.,](?=\d))(?:[\d.,]|[ '](?=\d))*)(e[+-]?\d+)?`;
const LEADING_NUMBER = new RegExp(`^${SIGNED} ?(.*)$`, "i");
/** Thousands, or the lakhs and crores of India, with one mark throughout. */
const GROUPED = /^[1-9]\d{0,2}([ '.,])\d{3}(\1\d{3})*$|^[1-9]\d?(,\d\d)+,\d{3}$/;

/** @type {Record<string, number>} Their powers of ten. */
const PREFIXES = { G: 9, M: 6, k: 3, c: -2, m: -3, u: -6, µ: -6, μ: -6 };
const TAKES_PREFIX = /^(V|A|Ah|W|Wh|J|N|Nm|Pa|bar|Hz|g|m|L|ohm)(\/.+)?$/;

/**
 * Unicode keeps each script's digits in runs of ten, from zero up.
 * @param {string} digit
 */
function digitValue(digit) {
  const code = digit.codePointAt(0) ?? 0;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) --zero;
  return String((code - zero) % 10);
}

/**
 * With ASCII digits, signs and marks, and single spaces.
 * @param {string} text
 */
export const plain = (text) =>
  text
    .replace(/\p{Cf}/gu, "")
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .replace(/\p{Nd}/gu, digitValue)
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/[’ʼ٬]/g, "'")
    .replace(/٫/g, ".")
    .replace(/\s+/g, " ")
    .trim();

/**
 * Whether its one mark may part thousands as well as decimals. The page itself writes a point, so
 * that is in doubt only where the reader's language has a decimal comma.
 * @param {string} digits
 */
function isAmbiguous(digits) {
  const mark = /^[1-9]\d{0,2}([.,])\d{3}$/.exec(digits)?.[1];
  return mark === "," || (mark === "." && (0.5).toLocaleString(navigator.language).includes(","));
}

/**
 * Digits and marks as JavaScript writes them, or null if they are no number.
 * @param {string} digits
 */
export function decimalOf(digits) {
  const bare = (/** @type {string} */ text) => text.replace(/\D/g, "");
  if (isAmbiguous(digits)) {
    const small = String(Number(digits.replace(",", ".")));
    const clear = isAmbiguous(small) ? `${small}0` : small;
    throw new Mistyped(`“${digits}” could be ${bare(digits)} or ${clear}. Write one of those.`);
  }
  const [, whole, mark, part] = /^(.*)([.,])(\d*|(?:\d{3} )+\d{1,3})$/.exec(digits) ?? [];
  if (mark && !whole.includes(mark) && (/^\d*$/.test(whole) || GROUPED.test(whole)))
    return `${bare(whole) || 0}.${bare(part) || 0}`;
  return /^\d+$/.test(digits) || GROUPED.test(digits) ? bare(digits) : null;
}

/** @param {string} unit */
const spelling = (unit) =>
  unit
    .replace("º", "°")
    .normalize("NFKC")
    .replace(/°|degrees?/g, "deg")
    .replace(/[ΩΩ]/g, "ohm")
    .replace(/[ *·⋅^]/g, "");

/**
 * The power of ten that takes a value in `typed` to one in `unit`, or null if none does.
 * @param {string} typed
 * @param {string} unit
 */
function powerBetween(typed, unit) {
  const [from, to] = [spelling(typed), spelling(unit)];
  // Case tells milli from mega, and otherwise nothing that matters here.
  const alike = !/^m./i.test(to) && from.toLowerCase() === to.toLowerCase();
  if (from === "" || from === to || alike || (/^deg[CF]$/.test(to) && from === to[3])) return 0;
  /** @type {(text: string) => [string, number]} */
  const split = (text) =>
    !TAKES_PREFIX.test(text) && text[0] in PREFIXES
      ? [text.slice(1), PREFIXES[text[0]]]
      : [text, 0];
  const [[base, up], [same, down]] = [split(from), split(to)];
  return base === same && TAKES_PREFIX.test(base) ? up - down : null;
}

/**
 * The number meant, in `unit`, which may follow it. Throws Mistyped.
 * @param {string} text
 */
export function readNumber(text, unit = "") {
  const [, sign, digits, exponent = "e0", rest] = LEADING_NUMBER.exec(plain(text)) ?? [];
  const decimal = digits && decimalOf(digits);
  if (!decimal || /^[^\p{L}%°℃℉]/u.test(rest))
    throw new Mistyped(`“${text.trim()}” is not a number. Write one such as 12.5 or 12,5.`);
  const power = powerBetween(rest, unit);
  if (power === null)
    throw new Mistyped(unit ? `Give it in ${unit}, not “${rest}”.` : `Leave out “${rest}”.`);
  const number = Number(`${sign}${decimal}e${Number(exponent.slice(1)) + power}`);
  if (!Number.isFinite(number)) throw new Mistyped(`“${text.trim()}” is too large.`);
  return number;
}

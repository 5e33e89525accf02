// The daemon's refusals, in the forms' words and at their fields.

import { ApiError } from "../common/api.js";
import { FieldError } from "./fields.js";
import { sentence } from "./words.js";

/** @import { Control } from "./fields.js" */

/**
 * @typedef {object} Culprits The fields behind a request's parts.
 * @property {Control} horizon
 * @property {Control} [chance] The one that asks most.
 * @property {Record<string, Control>} parts By the words with which a refusal names that part.
 */

/** @type {[RegExp, "horizon" | "chance" | null, string][]} */
const KNOWN = [
  [
    /^the search would take|choices in all/,
    "horizon",
    "That is too much to search. Shorten it, lengthen “Change every” or vary fewer things.",
  ],
  [
    /operations|events of the line|fewer members|a longer step/,
    "horizon",
    "That is further than this twin can be run ahead. Give a shorter time.",
  ],
  [/cannot show a probability/, "chance", "So high a chance cannot be checked. Give a lower one."],
  [/waiting for its first sample/, null, "The twin has had no reading yet. Ask once it has."],
  [/is not up to date/, null, "The twin is catching up with its readings. Ask again shortly."],
  [/queue of \w+ is full|too many requests/i, null, "The daemon is busy. Ask again shortly."],
];

/**
 * Without the API's words.
 * @param {string} text
 */
export const reworded = (text) =>
  text
    .replace(/\bmember(s?)\b/g, "run$1")
    .replace(/\bthe objective\b/g, "the aim")
    .replace(/(^|\s)'([^']*)'/g, "$1“$2”");

/**
 * @param {unknown} error
 * @param {Culprits} culprits
 */
export function atItsField(error, culprits) {
  if (!(error instanceof ApiError)) return error;
  const { message } = error;
  const [, culprit, text] = KNOWN.find(([pattern]) => pattern.test(message)) ?? [];
  if (text) return new FieldError(culprit ? culprits[culprit] : undefined, text);
  const part = Object.keys(culprits.parts).find((words) => message.startsWith(words));
  const rest = message.slice(part?.length).replace(/^[:,] */, "");
  return new FieldError(part ? culprits.parts[part] : undefined, sentence(reworded(rest)));
}

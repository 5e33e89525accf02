// A form that puts a question to the daemon, gives it up when asked, and shows the answer.

import { element } from "../common/dom.js";
import { answerView } from "./answer.js";
import { FieldError, field, fieldLine } from "./fields.js";
import { outlookOf } from "./input_futures.js";

/** @import { Answer, FormContext } from "./types.js" */

const AGE_MS = 1000;
let serial = 0;

/** One message at a time, under the field that it is about. */
function complaints() {
  const note = element("p", { class: "what-if-error", role: "alert", id: `fault-${++serial}` });
  /** @type {HTMLElement | undefined} */
  let blamed;
  function withdraw() {
    note.remove();
    blamed?.removeAttribute("aria-invalid");
    blamed?.removeAttribute("aria-describedby");
  }
  return {
    withdraw,
    /**
     * @param {FieldError} error
     * @param {HTMLElement} otherwise what it follows if it is about no field
     */
    show({ control, message }, otherwise) {
      blamed = control?.isConnected ? control : undefined;
      const label = blamed?.previousElementSibling?.textContent;
      note.textContent = label ? `${label}: ${message}` : message;
      (blamed?.closest(".ask-line") ?? otherwise).after(note);
      blamed?.setAttribute("aria-invalid", "true");
      blamed?.setAttribute("aria-describedby", note.id);
      blamed?.focus();
    },
  };
}

/**
 * @param {FormContext} context
 * @param {object} form
 * @param {string} form.verb on its button
 * @param {HTMLElement[]} form.parts
 * @param {HTMLInputElement} form.horizon
 * @param {(unwanted: AbortSignal) => Promise<Answer>} form.ask Throws FieldError.
 */
export function questionForm({ subject, show, signal }, { verb, parts, horizon, ask }) {
  const run = element("button", { type: "submit", class: "primary" }, verb);
  const clear = element("button", { type: "button", hidden: true, onclick: dismiss }, "Clear");
  const actions = fieldLine(field("Horizon", horizon), run, clear);
  const place = element("div", { class: "what-if-answer", "aria-live": "polite" });
  const complaint = complaints();
  /** @type {AbortController | null} Of the question that is under way. */
  let asking = null;
  /** @type {ReturnType<typeof answerView> | null} */
  let view = null;

  /**
   * Gives up whatever is left of the question before, and shows `answer` in place of its own.
   * @param {AbortController | null} next
   * @param {Answer | null} answer
   * @param {import("../twin/types.js").State["values"]} inputs as they were when it was asked for
   */
  function turnTo(next, answer = null, inputs = {}) {
    asking?.abort();
    asking = next;
    run.setAttribute("aria-busy", String(next !== null));
    run.textContent = next ? "Running…" : verb;
    clear.hidden = !next && !answer;
    complaint.withdraw();
    view = answer && answerView(subject, answer, inputs);
    view?.age();
    place.replaceChildren(view?.node ?? "");
    show(answer && outlookOf(answer, inputs));
  }

  function dismiss() {
    turnTo(null);
    run.focus();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const question = new AbortController();
    turnTo(question);
    try {
      const [inputs, answer] = await Promise.all([subject.inputs(), ask(question.signal)]);
      if (!question.signal.aborted) turnTo(null, answer, inputs);
    } catch (error) {
      if (question.signal.aborted) return;
      turnTo(null);
      if (!(error instanceof FieldError)) throw error;
      complaint.show(error, actions);
    }
  }

  const timer = setInterval(() => view?.age(), AGE_MS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    asking?.abort();
  });
  const listeners = { onsubmit, oninput: complaint.withdraw };
  return [element("form", { ...listeners, autocomplete: "off" }, ...parts, actions), place];
}

// The card with both questions, of which one is on show and on the charts.

import { element } from "../common/dom.js";
import { adviceForm } from "./advice_form.js";
import { suitedHorizon } from "./horizon.js";
import { Subject } from "./subject.js";
import { whatIfForm } from "./what_if_form.js";

/** @import { Info, Panel } from "../twin/types.js" */
/** @import { Outlook } from "./types.js" */

const FORMS = [
  { title: "What if", build: whatIfForm },
  { title: "What should I do", build: adviceForm },
];

/**
 * @param {Info} info
 * @param {(outlook: Outlook | null) => void} showForecast draws the fans, or clears them
 * @param {AbortSignal} signal Aborts when the view is left.
 * @returns {Panel}
 */
export function whatIfPanel(info, showForecast, signal) {
  const subject = new Subject(info, signal);
  const suited = suitedHorizon(subject, signal);
  /** @type {(Outlook | null)[]} */
  const outlooks = FORMS.map(() => null);
  let open = 0;
  const panels = FORMS.map(({ title }) =>
    element("div", { role: "tabpanel", "aria-label": title }),
  );
  const tabs = FORMS.map(({ title }, index) =>
    element("button", { type: "button", role: "tab", onclick: () => turnTo(index) }, title),
  );

  /** @param {number} index */
  function turnTo(index) {
    if (outlooks[open] !== outlooks[index]) showForecast(outlooks[index]);
    open = index;
    /** @param {Outlook | null} outlook */
    function show(outlook) {
      outlooks[index] = outlook;
      if (open === index) showForecast(outlook);
    }
    if (!panels[index].hasChildNodes())
      panels[index].append(...FORMS[index].build({ subject, suited, show, signal }));
    tabs.forEach((tab, i) => {
      tab.setAttribute("aria-selected", String(i === index));
      panels[i].hidden = i !== index;
    });
  }

  /** @param {Event} event */
  function onkeydown(event) {
    if (!/^Arrow(Left|Right)$/.test(/** @type {KeyboardEvent} */ (event).key)) return;
    turnTo(1 - open);
    tabs[open].focus();
  }

  turnTo(0);
  return {
    node: element(
      "section",
      { class: "card what-if", "aria-label": "Questions" },
      element("div", { role: "tablist", onkeydown }, ...tabs),
      ...panels,
    ),
    update: (state) => subject.update(state),
  };
}

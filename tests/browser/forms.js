// Fills in the what-if and advice forms as a user would.

import { typeInto } from "./rig.js";

/** The form that is on show, with its answer. */
export const form = (page) => page.locator('.what-if [role="tabpanel"]:not([hidden])');

export const control = (page, label) =>
  form(page).locator(`label:has(> span:text-is("${label}")) > :last-child`).last();

export const press = (page, name) =>
  form(page).getByRole("button", { name, exact: true }).press("Enter");

/** Types or chooses each value, in the last field that has its label. */
export async function enter(page, values) {
  for (const [label, value] of Object.entries(values)) {
    const field = control(page, label);
    const isMenu = await field.evaluate((node) => node.tagName === "SELECT");
    await (isMenu ? field.selectOption(value) : typeInto(field, value));
  }
}

/** Enters the values, and sends the form from the keyboard. */
export async function submit(page, values) {
  await enter(page, values);
  await control(page, "Horizon").press("Enter");
}

/** As `submit`, and gives the text of the answer or the message, with plain spaces. */
export async function ask(page, values = {}) {
  await submit(page, values);
  const reply = form(page).locator(".what-if-answer > div, .what-if-error");
  return (await reply.innerText()).replace(/\s+/g, " ");
}

export const outcome = async (page, kind) =>
  (await form(page).locator(`[data-case="${kind}"]`).innerText()).replace(/\s+/g, " ");

/** The label of the field that is marked as wrong, and has the focus. */
export const blamed = (page) =>
  page.locator("label:has(> [aria-invalid]:focus) > span").innerText();

/** Waits until the form says this of a variable. */
export const hinted = (page, text) =>
  form(page).locator("form .ask-hint", { hasText: text }).first().waitFor();

// Buttons, fields and forms.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { isAbort, problemNotice } from "./states.js";

/** While its action runs, a button is busy and not disabled: a disabled one would drop the keyboard's focus. */
export function button(label, action, { look = "plain", symbol, ...properties } = {}) {
  const element = h(`button.button.${look}`, { type: "button", ...properties }, symbol && icon(symbol), label);
  if (action) element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

export function iconButton(symbol, label, action) {
  return button(null, action, { look: "quiet.square", symbol, title: label, ariaLabel: label });
}

export function linkButton(label, href, { look = "primary", symbol } = {}) {
  return h(`a.button.${look}`, { href }, symbol && icon(symbol), label);
}

export function submitButton(label, options) {
  return button(label, null, { look: "primary", type: "submit", ...options });
}

/** A form that shows its own failure, above its `.actions`. */
export function form(submit, ...children) {
  const failure = h("div.slot");
  const element = h("form.stack", children);
  element.insertBefore(failure, element.querySelector(":scope > .actions"));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(element.querySelector("[type=submit]"), async () => {
      fill(failure);
      try {
        await submit(new FormData(element));
      } catch (error) {
        if (!isAbort(error)) fill(failure, problemNotice(error));
      }
    });
  });
  return element;
}

export const actions = (...buttons) => h("div.actions", buttons);

export function field(label, control, hint) {
  return h("div.field", h("label", h("span.label", label), control), hint && h("p.hint", hint));
}

export function input(name, properties = {}) {
  return h("input", { name, type: "text", autocomplete: "off", spellcheck: false, ...properties });
}

/** `options` are [value, label] pairs. */
export function select(name, options, properties = {}) {
  const choices = options.map(([value, label]) => h("option", { value }, label));
  return h("select", { name, ...properties }, choices);
}

export function checkbox(name, label, properties = {}) {
  return h("label.check", h("input", { name, type: "checkbox", ...properties }), label);
}

/** Radio buttons as cards, each `{ value, title, line, symbol }`. The one with the value `chosen` starts checked. */
export function choices(name, legend, options, chosen) {
  const card = ({ value, title, line, symbol }) =>
    h(
      "label.choice",
      h("input", { type: "radio", name, value, required: true, checked: value === chosen }),
      symbol && icon(symbol),
      h("span", h("strong", title), h("span.hint", line)),
    );
  return h("fieldset.choices", h("legend.label", legend), options.map(card));
}

export function disclosure(summary, ...children) {
  return h("details", h("summary", summary), h("div.stack", children));
}

async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

// Modal dialogs. The browser's own element traps the focus, closes on Escape, and gives the focus back.

import { actions, button, form, iconButton, submitButton } from "./controls.js";
import { h } from "./dom.js";
import { loadInto } from "./states.js";

let opened = 0;

/**
 * `build(close, signal)` makes the content, and `signal` aborts when the dialog closes. Resolves with what `close` was
 * given, or with undefined if dismissed.
 */
export function openDialog(title, build, look = "narrow") {
  return new Promise((resolve) => {
    const dialog = h(`dialog.${look}`);
    const open = new AbortController();
    const close = (value) => {
      dialog.close();
      resolve(value);
    };
    const heading = h("h2", { id: `dialog-${++opened}` }, title);
    dialog.setAttribute("aria-labelledby", heading.id);
    dialog.append(
      h("header.card-header", heading, iconButton("close", "Close", close)),
      h("div.stack", build(close, open.signal)),
    );
    dialog.addEventListener("close", () => {
      open.abort();
      dialog.remove();
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input, [data-first]")?.focus();
  });
}

/** A dialog whose content `build(signal)` has to fetch. */
export function openLoaded(title, build) {
  const content = (_, signal) => {
    const element = h("div.stack");
    loadInto(element, () => build(signal), signal);
    return element;
  };
  return openDialog(title, content, "broad");
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** A form in a dialog. It stays open to show a failure, and resolves with what `submit` returned, or true. */
export function askDialog({ title, verb, look = "primary", submit }, ...content) {
  return openDialog(title, (close) => {
    const send = async (data) => close((await whileHeldOpen(question.closest("dialog"), () => submit(data))) ?? true);
    const cancel = button("Cancel", close, { "data-first": "" });
    const question = form(send, content, actions(cancel, submitButton(verb, { look })));
    return question;
  });
}

export function confirmDanger(options, ...consequences) {
  return askDialog({ ...options, look: "danger" }, consequences);
}

/** A request that has been sent cannot be called back, so meanwhile nothing offers to cancel it. */
async function whileHeldOpen(dialog, work) {
  const waysOut = dialog.querySelectorAll("[data-first], header button");
  const hold = (held) => {
    for (const way of waysOut) way.disabled = held;
    dialog.setAttribute("closedby", held ? "none" : "closerequest");
    dialog.oncancel = held ? (event) => event.preventDefault() : null;
  };
  hold(true);
  try {
    return await work();
  } finally {
    hold(false);
  }
}

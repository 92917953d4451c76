// Modal dialogs. The browser's own element traps the focus, closes on Escape, and gives the focus back.

import { actions, button, form, iconButton, submitButton } from "./controls.js";
import { h } from "./dom.js";

/** `build(close)` makes the content. Resolves with what `close` was given, or with undefined if dismissed. */
export function openDialog(title, build, look = "narrow") {
  return new Promise((resolve) => {
    const dialog = h(`dialog.${look}`);
    const close = (value) => {
      dialog.close();
      resolve(value);
    };
    const heading = h("h2", title);
    dialog.ariaLabel = heading.textContent;
    dialog.append(h("header.card-header", heading, iconButton("close", "Close", close)), h("div.stack", build(close)));
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input, [data-first]")?.focus();
  });
}

/** A form in a dialog. It stays open to show a failure, and resolves with what `submit` returned, or true. */
export function askDialog({ title, verb, look = "primary", submit }, ...content) {
  return openDialog(title, (close) =>
    form(
      async (data) => close((await submit(data)) ?? true),
      content,
      actions(button("Cancel", close, { "data-first": "" }), submitButton(verb, { look })),
    ),
  );
}

export function confirmDanger({ title, verb, submit }, ...consequence) {
  return askDialog({ title, verb, submit, look: "danger" }, h("p", consequence));
}

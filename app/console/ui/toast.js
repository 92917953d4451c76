// Brief messages, which screen readers announce.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = { good: 4000, bad: 9000 };

export function toast(message, tone = "good") {
  const element = h(`div.toast.${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", message));
  const toasts = document.getElementById("toasts");
  [...toasts.children].find((shown) => shown.textContent === element.textContent)?.remove();
  toasts.append(element);
  // Shown anew, a popover rises above any dialog that has opened since.
  toasts.hidePopover();
  toasts.showPopover();
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
}

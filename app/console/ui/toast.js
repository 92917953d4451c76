// Brief messages, which screen readers announce.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = { good: 4000, bad: 9000 };

export function toast(message, tone = "good") {
  const element = h(`div.toast.${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", message));
  // Shown anew, a popover rises above any dialog that has opened since.
  const toasts = document.getElementById("toasts");
  toasts.append(element);
  toasts.hidePopover();
  toasts.showPopover();
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
}

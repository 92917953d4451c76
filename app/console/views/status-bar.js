// What holds for every page: that the server is out of reach, and how this tab's erasures stand.

import { auditLink } from "../routes.js";
import { freshness } from "../server/live.js";
import { iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const REFERENCES_SHOWN = 5;
/** What each action erases. */
const ERASED = {
  delete_sample: "sample",
  delete_subject: "subject",
  delete_visitor: "visitor",
  retire_subject: "leaver’s biometric data",
  unenroll_visitor: "visitor’s enrolment",
};

export function statusBar({ erasures }, signal) {
  const element = h("div.stack.slot.status-bar", { role: "status" });
  let wasErasing = false;
  const render = () => {
    const pending = erasures.value.filter((entry) => entry.erasure_pending);
    const finished = erasures.value.filter((entry) => !entry.erasure_pending);
    // The bar may have scrolled out of sight.
    if (wasErasing && !pending.length && scrollY > 0)
      toast("The erasure is done. Its reference is at the top of the page.");
    wasErasing = pending.length > 0;
    fill(
      element,
      freshness.stale && notice("warn", "The server is not answering", "This page may be out of date. Still trying…"),
      pending.length && erasing(pending),
      finished.length && erased(finished, () => erasures.dismissFinished()),
    );
  };
  erasures.watch(render);
  freshness.addEventListener("change", render, { signal });
  return element;
}

function erasing(entries) {
  const title = entries.length > 1 ? `${entries.length} erasures are under way…` : `Erasing the ${what(entries[0])}…`;
  const meaning = "It is out of use already. Its traces are still being removed from the files and models. ";
  return notice("warn", title, meaning, references(entries));
}

function erased(entries, dismiss) {
  const title =
    entries.length > 1 ? `${entries.length} erasures are done.` : `The ${what(entries[0])} has been erased.`;
  const element = notice("good", title, references(entries));
  element.append(iconButton("close", "Dismiss", dismiss));
  return element;
}

function what({ action, gallery }) {
  return action === "delete_gallery" ? `gallery ${gallery}` : ERASED[action];
}

function references(entries) {
  const shown = entries.slice(-REFERENCES_SHOWN);
  return [
    entries.length > 1 ? "References:" : "Reference:",
    shown.map(({ id }) => [" ", h("a.reference", { href: auditLink({ reference: id }) }, id)]),
    entries.length > shown.length && ` and ${counted(entries.length - shown.length, "other")}, in the audit trail`,
  ];
}

// The list of uploads. One goes on when its tab is left, and its report is there on coming back.

import { iconButton } from "../../ui/controls.js";
import { h, named } from "../../ui/dom.js";
import { card, cardHeader } from "../../ui/layout.js";
import { isAbort, notice, problemNotice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";

/**
 * A report shows names, so it goes when a subject of its gallery does, as the server's own do. Where only samples were
 * erased, as when another face is chosen from the report itself, it stays and gets an "erasure" event.
 */
export function dropReportsOnErasure(workspace, signal) {
  const { uploads } = workspace;
  workspace.onErasure((erased, lostSubjects) => {
    for (const [report, name] of uploads) {
      if (name !== erased) continue;
      if (lostSubjects && !report.ariaBusy) drop(uploads, report);
      else report.dispatchEvent(new Event("erasure"));
    }
  }, signal);
}

function drop(uploads, report) {
  uploads.delete(report);
  report.remove();
}

export function reportList(page) {
  const { uploads } = page.workspace;
  const { name } = page.gallery;
  const earlier = [...uploads.keys()].filter((report) => uploads.get(report) === name);
  const element = h("div.stack.roomy.slot", earlier.reverse());

  /** `work(body)` does the upload, and shows its progress and outcome in `body`. */
  async function add(title, work) {
    const body = h("div.stack");
    const dismiss = iconButton("close", "Dismiss this report", () => drop(uploads, report));
    const report = card(cardHeader(named(title), dismiss), body);
    const guarding = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: guarding.signal });
    report.classList.add("report");
    report.ariaBusy = "true";
    dismiss.hidden = true;
    uploads.set(report, name);
    element.prepend(report);
    try {
      const working = work(body);
      if (!document.querySelector("video")) report.scrollIntoView({ block: "nearest" });
      await working;
    } catch (error) {
      body.querySelector(".progress")?.remove();
      body.prepend(isAbort(error) ? notice("info", null, "Cancelled.") : problemNotice(error));
    }
    guarding.abort();
    report.ariaBusy = null;
    dismiss.hidden = false;
    if (!report.isConnected) toast(`An upload to ${name} has ended. Its report is on the Enrol tab.`);
  }

  return { element, add };
}

// The list of uploads. One goes on when its tab is left, and its report is there on coming back.

import { iconButton } from "../../ui/controls.js";
import { h, reveal } from "../../ui/dom.js";
import { card, cardHeader } from "../../ui/layout.js";
import { isAbort, notice, problemNotice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";

const rereaders = new WeakMap();

/**
 * A report shows names. After an erasure in its gallery, one that follows erasures shows what is left, and any other
 * goes if a subject has.
 */
export function dropReportsOnErasure(workspace, signal) {
  const { uploads } = workspace;
  workspace.onErasure(async (erased, lostSubjects) => {
    for (const [report, name] of [...uploads]) {
      if (name !== erased) continue;
      const reread = workspace.gallery(name) && rereaders.get(report);
      const stays = reread ? await reread() : !lostSubjects;
      if (!stays && !report.ariaBusy) drop(uploads, report);
    }
  }, signal);
}

/** `reread()` brings the report around `body` up to date, and resolves with whether anything of it is left. */
export function followErasures(body, reread) {
  rereaders.set(body.closest(".report"), reread);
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
    const report = card(cardHeader(title, dismiss), body);
    const guarding = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: guarding.signal });
    report.classList.add("report");
    report.tabIndex = -1;
    report.ariaBusy = "true";
    dismiss.hidden = true;
    uploads.set(report, name);
    element.prepend(report);
    try {
      const working = work(body);
      if (!document.querySelector("video")) reveal(report);
      await working;
    } catch (error) {
      body.querySelector(".progress")?.remove();
      body.prepend(isAbort(error) ? notice("info", null, "Cancelled.") : problemNotice(error));
    }
    guarding.abort();
    report.ariaBusy = null;
    dismiss.hidden = false;
    if (report === element.firstChild && !document.querySelector("video, input:focus")) reveal(body.firstChild);
    if (!report.isConnected) toast(`An upload to ${name} has ended. Its report is on the Enrol tab.`);
  }

  return { element, add };
}

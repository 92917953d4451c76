// A gallery's jobs, newest first.

import { galleryLink } from "../routes.js";
import { isUnfinished } from "../server/jobs.js";
import { button, disclosure, linkButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { pagedTable } from "../ui/paged-table.js";
import { watchJob } from "../ui/progress.js";
import { badge, emptyState } from "../ui/states.js";
import { importReport } from "./enrol/import-report.js";

const TITLES = { import: "Import", train: "Training", evaluate: "Comparison", erase: "Erasure" };
const TONES = { succeeded: "good", failed: "bad" };
const SMALL = { look: "plain.small" };

export function jobsPage(page) {
  return pagedTable({
    address: "jobs",
    query: { gallery: page.gallery.name },
    signal: page.signal,
    headings: ["Job", "Started", "State", ""],
    row: (job) => row(page, job),
    empty: emptyState("clock", "No jobs yet", "Imports, training, comparisons and erasures show here as they run."),
  });
}

function row(page, job) {
  const state = h("div");
  const outcome = h("div.actions");
  const show = (ended) => {
    fill(
      state,
      badge(ended.status, TONES[ended.status]),
      ended.error && disclosure(ended.error.title, h("p.hint", ended.error.detail)),
    );
    fill(outcome, resultLink(ended));
  };
  if (isUnfinished(job)) watchJob(state, job, TITLES[job.type], page.signal).then(show).then(page.refresh);
  else show(job);
  return [
    [h("strong", TITLES[job.type]), " ", job.automatic && badge("automatic")],
    moment(job.created),
    state,
    outcome,
  ];
}

function resultLink({ id, type, gallery, result }) {
  if (!result || type === "erase") return null;
  if (result.erased) return h("span.hint", "Its details went with an erasure.");
  if (type === "import")
    return button("Report", () => openDialog("Import", () => importReport(result), "broad"), SMALL);
  if (type === "evaluate") return linkButton("Results", galleryLink(gallery, "compare", { job: id }), SMALL);
  return (
    result.version &&
    linkButton(`Model ${result.version}`, galleryLink(gallery, "models", { version: result.version }), SMALL)
  );
}

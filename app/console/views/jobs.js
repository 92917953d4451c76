// A gallery's jobs, newest first.

import { galleryLink } from "../routes.js";
import { isUnfinished, liveJob } from "../server/jobs.js";
import { worded } from "../server/words.js";
import { button, disclosure, linkButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { listed, moment } from "../ui/format.js";
import { pagedTable } from "../ui/paged-table.js";
import { watchJob } from "../ui/progress.js";
import { badge, emptyState, loadInto } from "../ui/states.js";
import { importOutcome, importReport } from "./enroll/import-report.js";
import { askedBack } from "./enroll/questions.js";
import { liveModels } from "./models/page.js";
import { recipeTitle, recipeTitles } from "./models/recipes.js";

const TYPES = {
  import: { title: "Import", activity: "Importing" },
  train: { title: "Training", activity: "Training" },
  evaluate: { title: "Comparison", activity: "Comparing" },
  erase: { title: "Erasure", activity: "Erasing" },
};
const TONES = { succeeded: "good", failed: "bad" };
const SMALL = { look: "plain.small" };

export const activityOf = (job) => TYPES[job.type].activity;

export async function jobsPage(page) {
  const models = await liveModels(page);
  return pagedTable({
    address: "jobs",
    query: { gallery: page.gallery.name, brief: true },
    signal: page.signal,
    headings: ["Job", "Started", "State", ""],
    row: (job) => [purpose(job), moment(job.created), state(page, job), h("div.actions", outcome(page, job, models))],
    // A running job's row shows its own progress.
    signature: (job) => (isUnfinished(job) ? [job.id, job.error] : job),
    empty: emptyState("clock", "No jobs yet", "Imports, training, comparisons and erasures show here as they run."),
  });
}

function purpose({ type, automatic, request }) {
  const marks = [automatic && "automatic", request?.dry_run && "dry run"].filter(Boolean);
  return [
    h("strong", TYPES[type].title),
    marks.map((mark) => [" ", badge(mark)]),
    request && h("p.hint", named(subjectMatter(type, request))),
  ];
}

function subjectMatter(type, request) {
  if (type === "import") return listed([request.filename, request.roster_filename].filter(Boolean));
  return type === "evaluate" ? listed(recipeTitles(request)) : recipeTitle({ ...request, activate: null });
}

function state(page, job) {
  const reason = job.error && !askedBack(job.error) && failure(worded(job.error));
  if (!isUnfinished(job)) return [badge(...verdict(job)), reason];
  const progress = h("div");
  watchJob(progress, job, activityOf(job), page.signal);
  return [progress, reason];
}

const failure = ({ title, detail }) => disclosure(title, h("p.hint", detail));

function verdict({ type, status, result, error }) {
  if (error && askedBack(error)) return ["needed an answer"];
  return type === "import" && status === "succeeded" ? importOutcome(result) : [status, TONES[status]];
}

function outcome(page, { id, type, gallery, result }, models) {
  if (!result || type === "erase") return null;
  if (result.erased) return h("span.hint", "Its details went with an erasure.");
  if (type === "import") return button("Report", () => openReport(page, id), SMALL);
  if (type === "evaluate") return linkButton("Results", galleryLink(gallery, "compare", { job: id }), SMALL);
  return result.version && modelLink(gallery, result.version, models);
}

function modelLink(gallery, version, models) {
  const slot = h("span");
  const link = linkButton(`Model ${version}`, galleryLink(gallery, "models", { version }), SMALL);
  const gone = h("span.hint", `Model ${version}, since deleted`);
  models.watch((all) => fill(slot, all.some((model) => model.version === version) ? link : gone));
  return slot;
}

function openReport(page, id) {
  const build = (_, signal) => {
    const body = h("div.stack");
    const load = async () => {
      const job = await liveJob(page, id, signal);
      const report = importReport(page, job.value);
      job.watch(report.reread);
      return report.element;
    };
    loadInto(body, load, signal);
    return body;
  };
  return openDialog("Import", build, "broad");
}

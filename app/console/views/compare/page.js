// The Compare tab: choosing methods and a protocol, and following the evaluation.

import { galleryLink, go } from "../../routes.js";
import { path, post } from "../../server/api.js";
import { isUnfinished, liveJob } from "../../server/jobs.js";
import { nullIfGone, watchPart } from "../../server/live.js";
import { actions, form, submitButton } from "../../ui/controls.js";
import { fill, h, reveal } from "../../ui/dom.js";
import { card } from "../../ui/layout.js";
import { watchJob } from "../../ui/progress.js";
import { emptyState, notice } from "../../ui/states.js";
import { planFields, requestFrom } from "./plan.js";
import { evaluationResults } from "./results.js";

/** It shows the comparison in the address, or else the latest, with the form as it was filled in for that one. */
export async function comparePage(page) {
  const { name } = page.gallery;
  const id = page.route.query.get("job") ?? page.jobs.value.find((job) => job.type === "evaluate")?.id;
  const job = id && (await liveJob(page, id, page.signal).catch(nullIfGone));
  const advice = "Each method is trained on some samples and tested on the rest. Your models stay as they are.";
  const outcome = h("div.stack.roomy", emptyState("chart", "Choose methods, and press Compare", advice));
  const shown = job?.value.type === "evaluate" && job.value.gallery === name ? job : null;
  if (id && !shown)
    outcome.prepend(notice("info", "This gallery has no such comparison", "Only the latest jobs are kept."));
  if (shown)
    watchPart(
      shown,
      () => isUnfinished(shown.value) || shown.value,
      () => show(page, outcome, shown.value),
    );

  async function compare(data) {
    const started = await post(path`galleries/${name}/evaluate`, { json: requestFrom(data) });
    go(galleryLink(name, "compare", { job: started.id }));
  }

  const plan = form(compare, planFields(page, shown?.value.request), actions(submitButton("Compare")));
  // On a narrow screen, a comparison that was asked for comes before the form.
  return h(
    `div.columns.aside-first${page.route.query.has("job") ? ".aside-last" : ""}`,
    card("Compare methods", plan),
    outcome,
  );
}

function show(page, outcome, job) {
  if (job.status !== "succeeded") return watchJob(fill(outcome, h("div")).firstChild, job, "Comparing", page.signal);
  const erased = emptyState("chart", "These results went with an erasure", "Press Compare to measure again.");
  fill(outcome, job.result.erased ? erased : evaluationResults(job, page.signal));
  if (page.route.query.has("job")) reveal(outcome.querySelector("tbody tr"));
}

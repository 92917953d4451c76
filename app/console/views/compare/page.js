// The Compare tab: choosing methods and a protocol, and following the evaluation.

import { galleryLink } from "../../routes.js";
import { get, path, post } from "../../server/api.js";
import { latestJob } from "../../server/jobs.js";
import { actions, form, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { card } from "../../ui/layout.js";
import { watchJob } from "../../ui/progress.js";
import { emptyState, isAbort, problemNotice } from "../../ui/states.js";
import { planFields, requestFrom } from "./plan.js";
import { evaluationResults } from "./results.js";

export async function comparePage(page) {
  const { name } = page.gallery;
  const advice = "Each method is trained on some samples and tested on the rest. Your models stay as they are.";
  const outcome = h("div.stack.roomy", emptyState("chart", "Choose methods, and press Compare", advice));
  let watching;

  async function show(job) {
    watching?.abort();
    watching = new AbortController();
    const signal = AbortSignal.any([watching.signal, page.signal]);
    const { status, result, id } = await watchJob(outcome, job, "Comparing", signal);
    if (status !== "succeeded") return;
    const erased = emptyState("chart", "These results went with an erasure", "Press Compare to measure again.");
    fill(outcome, result.erased ? erased : evaluationResults(id, result, signal));
  }

  async function compare(data) {
    const job = await post(path`galleries/${name}/evaluate`, { json: requestFrom(data) });
    history.replaceState(null, "", galleryLink(name, "compare", { job: job.id }));
    outcome.scrollIntoView({ block: "nearest" });
    await show(job);
  }

  const asked = page.route.query.get("job");
  (asked ? get(path`jobs/${asked}`, { signal: page.signal }) : latestJob(name, "evaluate", page.signal))
    .then((job) => job?.type === "evaluate" && !watching && show(job))
    .catch((error) => isAbort(error) || fill(outcome, problemNotice(error)));
  const plan = card("Compare methods", form(compare, planFields(page), actions(submitButton("Compare"))));
  return h("div.columns.aside-first", plan, outcome);
}

// Progress bars, for uploads and for jobs.

import { cancelJob, followJob, isUnfinished } from "../server/jobs.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { percent } from "./format.js";
import { notice, problemNotice } from "./states.js";

export function progressBar(label, cancel) {
  const bar = h("progress", { ariaLabel: label });
  const text = h("span", `${label}…`);
  const stop = cancel && button("Cancel", cancel, { look: "quiet.small" });
  return {
    element: h("div.progress", h("div.spread", text, stop), bar),
    show(share, words = `${label}… ${percent(Math.floor(share * 100) / 100)}`) {
      bar.value = share;
      text.textContent = words;
    },
  };
}

/** Show a job's progress in `slot`, and resolve with the ended job. What stays in the slot is why it did not succeed. */
export async function watchJob(slot, job, label, signal) {
  if (isUnfinished(job)) {
    const progress = progressBar(label, job.type !== "erase" && (() => cancelJob(job)));
    const show = (now) => progress.show(now.progress, now.status === "queued" ? "Waiting for its turn…" : undefined);
    fill(slot, progress.element);
    job = await followJob(job, show, signal);
  }
  const cancelled = job.status === "cancelled" && notice("info", null, `${label} was cancelled.`);
  fill(slot, cancelled || (job.error && problemNotice(job.error)));
  return job;
}

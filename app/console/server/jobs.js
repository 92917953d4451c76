// Following a job to its end.

import { get, path, pause, post } from "./api.js";

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 1000;
const RECENT_JOBS = 20;

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

export const cancelJob = (job) => post(path`jobs/${job.id}/cancel`);

export async function latestJob(gallery, type, signal) {
  const page = await get("jobs", { query: { gallery, limit: RECENT_JOBS }, signal });
  return page.items.find((job) => job.type === type);
}

/** Resolves with the ended job. `onChange` gets each state, and whether the server is out of reach. */
export async function followJob(job, onChange, signal) {
  for (let wait = FIRST_POLL_MS; isUnfinished(job); wait = Math.min(wait * 1.3, LONGEST_POLL_MS)) {
    await pause(wait, signal);
    try {
      job = await get(path`jobs/${job.id}`, { signal });
      onChange(job, false);
    } catch (error) {
      // Jobs outlive a restart of the server, so the watching does too.
      if (error.code !== "unreachable" && error.status !== 503) throw error;
      onChange(job, true);
    }
  }
  return job;
}

// Following jobs.

import { get, path, post } from "./api.js";
import { Live, nullIfGone, refreshAll } from "./live.js";

const RECENT_JOBS = 50;

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

export const cancelJob = (job) => post(path`jobs/${job.id}/cancel`);

export const readJob = (id, signal) => get(path`jobs/${id}`, { signal });

/** A gallery's latest jobs, newest first, with only the counts of their results. */
export function recentJobs(gallery, signal) {
  const query = { gallery, brief: true, limit: RECENT_JOBS };
  const read = async () => (await get("jobs", { query, signal })).items;
  return Live.of(read, signal, { isBusy: (jobs) => jobs.some(isUnfinished) });
}

/** One job of a gallery's page, with all of its result. Once it has ended, only a rename or an erasure changes that. */
export function liveJob(page, id, signal) {
  const version = () =>
    JSON.stringify([page.gallery.revision, page.gallery.erasure_pending, page.jobs.value.find((job) => job.id === id)]);
  return Live.of(() => readJob(id, signal), signal, { isBusy: isUnfinished, version });
}

/** Resolves with the ended job, once the pages show what it did. Jobs outlive a restart of the server, and so does this. */
export async function followJob(job, onChange, signal) {
  const ended = new AbortController();
  const following = AbortSignal.any([ended.signal, signal].filter(Boolean));
  // Erasing a gallery cancels its jobs, and hides them from a key that was limited to it.
  const read = async () => (await readJob(job.id, following).catch(nullIfGone)) ?? { ...job, status: "cancelled" };
  const live = new Live(job, read, following, { isBusy: isUnfinished });
  await new Promise((resolve, reject) => {
    following.throwIfAborted();
    following.addEventListener("abort", () => reject(following.reason));
    live.watch((now) => (isUnfinished(now) ? onChange(now) : resolve()));
  });
  ended.abort();
  await refreshAll();
  return live.value;
}

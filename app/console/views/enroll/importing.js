// Importing: the preview or dry run, any questions, the upload and the job.

import { tarOf } from "../../capture/tar.js";
import { zipEntries } from "../../capture/zip.js";
import { ask, formData, path, Problem, upload } from "../../server/api.js";
import { fill, h } from "../../ui/dom.js";
import { progressBar, watchJob } from "../../ui/progress.js";
import { abandoned, loading } from "../../ui/states.js";
import { importPreview, importReport } from "./import-report.js";
import { askInPlace, questionFor } from "./questions.js";

/**
 * The source is an `archive` or `picked` files, or neither, with or without a `roster`. `first` is what is shown before
 * anything changes: a "preview" by the files' names, a "dry run" that reads them too, or nothing.
 */
export async function importFiles(page, body, { archive, picked = [], roster, first, subjectFrom }) {
  const address = path`galleries/${page.gallery.name}/import`;
  const options = { subject_from: subjectFrom };
  archive ??= picked.length ? tarOf(picked) : undefined;

  async function preview() {
    fill(body, loading("Reading the names…"));
    const answers = Object.fromEntries(Object.entries(options).filter(([, value]) => value));
    const json = { paths: picked.map((entry) => entry.path), roster: roster && (await base64Of(roster)), ...answers };
    return ask(`${address}/preview`, { json });
  }

  async function run(dryRun) {
    const sending = new AbortController();
    const progress = progressBar("Uploading", () => sending.abort());
    fill(body, progress.element);
    const fields = formData({ ...options, dry_run: dryRun, roster, archive });
    const started = await upload(address, fields, { onProgress: progress.show, signal: sending.signal });
    const job = await watchJob(body, started, dryRun ? "Checking" : "Importing");
    if (job.error && !job.result) throw new Problem(job.error);
    return job;
  }

  /** Do `step`, asking whatever the server needs to know. */
  async function withAnswers(step) {
    for (;;) {
      try {
        return await step();
      } catch (problem) {
        fill(body);
        const question = await questionFor(problem, options, roster);
        if (!question) throw problem;
        Object.assign(options, await askInPlace(body, "Continue", question));
      }
    }
  }

  async function fileAt(wanted) {
    if (picked.length) return picked.find((entry) => entry.path.normalize("NFC") === wanted)?.file;
    return (await zipEntries(archive)).get(wanted)?.();
  }

  if (first === "preview") await askInPlace(body, "Import", importPreview(await withAnswers(preview)));
  if (first === "dry run") {
    const { status, result } = await withAnswers(() => run(true));
    if (status !== "succeeded") throw abandoned();
    await askInPlace(body, "Import", importReport(page, result));
  }
  const job = await withAnswers(() => run(false));
  if (job.result) body.append(importReport(page, job.result, fileAt));
  if (job.status === "cancelled") body.append(h("p.hint", "What was enrolled stays. Import it again to add the rest."));
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

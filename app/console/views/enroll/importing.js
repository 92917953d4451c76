// Importing: the preview or dry run, any questions, the upload and the job.

import { tarOf } from "../../capture/tar.js";
import { zipEntries } from "../../capture/zip.js";
import { ask, formData, path, Problem, upload } from "../../server/api.js";
import { fill, h } from "../../ui/dom.js";
import { progressBar, watchJob } from "../../ui/progress.js";
import { abandoned, loading } from "../../ui/states.js";
import { importPreview, importReport } from "./import-report.js";
import { askInPlace, corrections, questionFor, withAnswer } from "./questions.js";
import { followErasures } from "./reports.js";

/**
 * The source is an `archive` or `picked` files, or neither, with or without a `roster`. `first` is what is shown before
 * anything changes: a "preview" by the files' names, a "dry run" that reads them too, or nothing. `given` are options
 * that need no asking.
 */
export async function importFiles(page, body, { title, archive, picked = [], roster, first, given }) {
  const address = path`galleries/${page.gallery.name}/import`;
  let options = { ask_similar: true, same_as: {}, ...given };
  archive ??= picked.length ? tarOf(picked, title) : undefined;

  async function preview() {
    fill(body, loading("Reading the names…"));
    const json = { paths: picked.map((entry) => entry.path), roster: roster && (await base64Of(roster)), ...options };
    return importPreview(page, await ask(`${address}/preview`, { json }), offer);
  }

  async function rehearse() {
    const job = await run(true);
    if (job.status !== "succeeded") throw abandoned();
    return importReport(page, job, { corrections: offer }).element;
  }

  const offer = (result) => corrections(page, result, options, { hasLayout: !roster && !given?.same_as });

  async function run(dryRun) {
    const sending = new AbortController();
    const progress = progressBar("Uploading", () => sending.abort());
    fill(body, progress.element);
    const answers = new File([JSON.stringify(options.same_as)], "same_as.json");
    const fields = formData({ ...options, same_as: answers, dry_run: dryRun, roster, archive });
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
        const question = await questionFor(page.gallery, problem, options, roster);
        if (!question) throw problem;
        options = withAnswer(options, (await askInPlace(body, "Continue", question)).data);
      }
    }
  }

  /** Show what would happen, and again after each correction, until Import is pressed. */
  async function agree(foresee) {
    let corrected;
    do {
      const answer = await askInPlace(body, "Import", await withAnswers(foresee));
      ({ corrected } = answer);
      options = withAnswer(options, answer.data);
    } while (corrected);
  }

  async function fileAt(wanted) {
    if (picked.length) return picked.find((entry) => entry.path.normalize("NFC") === wanted)?.file;
    return (await zipEntries(archive)).get(wanted)?.();
  }

  if (first) await agree(first === "preview" ? preview : rehearse);
  const job = await withAnswers(() => run(false));
  if (job.result) {
    const report = importReport(page, job, { fileAt });
    body.append(report.element);
    followErasures(body, report.reread);
  }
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

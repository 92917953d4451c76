// Importing an archive: the upload, the job, and the question when its layout is ambiguous.

import { formData, path, upload } from "../../server/api.js";
import { actions, button, choices, form, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { progressBar, watchJob } from "../../ui/progress.js";
import { notice } from "../../ui/states.js";
import { importReport } from "./import-report.js";

const NAMES_SHOWN = 4;
const PARTS = {
  top: "The first folder",
  leaf: "The last folder",
  path: "All the folders, joined",
  filename: "The file’s name",
};

export async function importArchive(page, body, archive, subjectFrom) {
  const sending = new AbortController();
  const progress = progressBar("Uploading", () => sending.abort());
  fill(body, progress.element);
  const fields = formData({ subject_from: subjectFrom, archive });
  const options = { onProgress: progress.show, signal: sending.signal };
  const started = await upload(path`galleries/${page.gallery.name}/import`, fields, options);
  const job = await watchJob(body, started, "Importing");
  if (job.error?.code === "ambiguous_layout") {
    return importArchive(page, body, archive, await askLayout(body, job.error));
  }
  if (job.result) body.append(importReport(job.result));
  if (job.status === "cancelled") body.append(h("p.hint", "What was enrolled stays. Import it again to add the rest."));
}

function askLayout(body, { options, subject_counts: counts }) {
  const offered = Object.keys(PARTS).filter((part) => counts[part]);
  const choice = (part) => ({
    value: part,
    title: `${PARTS[part]}: ${counted(counts[part], "subject")}`,
    line: options[part].slice(0, NAMES_SHOWN).join(", ") + (counts[part] > NAMES_SHOWN ? ", …" : ""),
  });
  return new Promise((resolve, reject) => {
    const giveUp = () => {
      fill(body);
      reject(AbortSignal.abort().reason);
    };
    const question = form(
      (data) => resolve(data.get("subject_from")),
      notice("info", null, "The files are not plainly in one folder per subject, so nothing has been enrolled yet."),
      choices("subject_from", "Which part of a path names the subject?", offered.map(choice)),
      actions(submitButton("Import"), button("Cancel", giveUp)),
    );
    fill(body, question);
  });
}

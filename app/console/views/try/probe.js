// A probe is `{ file }` or `{ vector }`. These ask who it is, and enrol it.

import { formData, path, post } from "../../server/api.js";
import { askDialog } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { toast } from "../../ui/toast.js";
import { enrolPicture } from "../enrol/pictures.js";
import { subjectNameField } from "../subjects/name-field.js";

export function classify(gallery, { file, vector }, query, signal) {
  const sent = file ? { body: formData({ files: file }) } : { json: { vectors: [vector] } };
  return post(path`galleries/${gallery.name}/classify`, { ...sent, query, signal });
}

/** Ask for a name, and enrol the probe, or the face in `result`, under it. Resolves with whether that was done. */
export async function enrolProbe(page, { file, vector }, result) {
  async function submit(data) {
    const subject = data.get("subject");
    const json = { subject, vectors: [vector] };
    const sample = file
      ? await enrolPicture(page.gallery, subject, file, result.box)
      : (await post(path`galleries/${page.gallery.name}/enroll`, { json })).samples[0];
    toast([sample.status === "duplicate" ? "It was already enrolled for " : "Enrolled for ", named(subject), "."]);
    for (const warning of sample.warnings) toast(warning, "bad");
  }
  const done = await askDialog(
    { title: "Enrol it under a name", verb: "Enrol", submit },
    subjectNameField(page, "Subject’s name", result.subject).element,
    h("p.hint", "A new name makes a new subject. It counts at once, with no training."),
  );
  if (done) await page.refresh();
  return done;
}

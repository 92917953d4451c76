// The Enrol tab: the webcam or typed vectors on one side, files on the other, and a report of each upload.

import { acceptDrops, dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { tarOf } from "../../capture/tar.js";
import { parseVectors, vectorsField } from "../../capture/vectors.js";
import { path, post } from "../../server/api.js";
import { actions, button, form, submitButton } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { toast } from "../../ui/toast.js";
import { subjectNameField } from "../subjects/name-field.js";
import { importArchive } from "./importing.js";
import { enrolPictures } from "./pictures.js";
import { posingForm } from "./posing.js";
import { reportList } from "./reports.js";

const ARCHIVE = /\.(zip|tar|tgz|gz)$/i;
const NO_FOLDER_NAME = /^\.|[\\/]/;
const BY_FILENAME = Symbol("each file names its own subject");

export function enrolPage(page) {
  const isVector = page.gallery.kind === "vector";
  const reports = reportList(page);
  const name = subjectNameField(page, "Subject’s name", page.route.query.get("subject"));
  const load = (title, archive, from) => reports.add(title, (body) => importArchive(page, body, archive, from));

  async function take(picked) {
    if (!picked.length) return toast("That folder has no files. Choose another.", "bad");
    if (picked.some(({ path }) => path.includes("/"))) {
      return load(`A folder of ${counted(picked.length, "file")}`, tarOf(picked));
    }
    for (const { file } of picked) if (ARCHIVE.test(file.name)) load(file.name, file);
    const loose = picked.filter(({ path }) => !ARCHIVE.test(path));
    if (!loose.length) return;
    const subject = name.take() || (await askSubject(page, loose.length));
    if (subject === BY_FILENAME) return load(counted(loose.length, "file"), tarOf(loose), "filename");
    if (!subject) return;
    const files = loose.map(({ file }) => file);
    if (isVector) return importVectors(subject, files);
    return reports.add(subject, (body) => enrolPictures(page, body, { subject, files, total: files.length }));
  }

  /** Only an import reads .npy files, so the name must do as a folder's. */
  function importVectors(subject, files) {
    if (NO_FOLDER_NAME.test(subject))
      return toast("Use a name without \\, / or a leading dot. Rename it afterwards.", "bad");
    return load(subject, tarOf(files.map((file) => ({ path: `${subject}/${file.name}`, file }))), "top");
  }

  const files = isVector ? ".npy files" : "pictures";
  const zone = dropZone(
    `Drop ${files}, a folder or an archive`,
    `Loose ${files} go to one subject. A folder, zip or tar holds one folder for each subject.`,
    picker(`Choose ${files}`, take, { multiple: true, accept: isVector ? ".npy" : PICTURES }),
    picker("Choose a folder", take, { webkitdirectory: true }),
    picker("Choose an archive", take, { accept: ".zip,.tar,.tgz,.gz" }),
  );
  const one = isVector
    ? card("Type or paste", vectorForm(page, name))
    : card("From the webcam", posingForm(page, name, reports));
  return acceptDrops(h("div.columns", one, h("div.stack.roomy", reports.element, card("From files", zone))), take);
}

function askSubject(page, count) {
  const name = subjectNameField(page, "Subject’s name");
  return openDialog(`Who is in ${count === 1 ? "this file" : `these ${count} files`}?`, (close) =>
    form(
      () => close(name.take()),
      name.element,
      h("p.hint", "If they are several subjects, as in ann_1.jpg and bob_1.jpg, the files can name them."),
      actions(
        button("Use the files’ names", () => close(BY_FILENAME)),
        submitButton("Enrol"),
      ),
    ),
  );
}

function vectorForm(page, name) {
  async function submit(data) {
    const json = { subject: data.get("subject"), vectors: parseVectors(data.get("vectors")) };
    const { subject, samples } = await post(path`galleries/${page.gallery.name}/enroll`, { json });
    const added = samples.filter((sample) => sample.status === "enrolled").length;
    toast([`Enrolled ${counted(added, "new vector")} for `, named(subject), "."]);
    for (const warning of new Set(samples.flatMap((sample) => sample.warnings))) toast(warning, "bad");
    element.reset();
    await page.refresh();
  }
  const element = form(submit, name.element, vectorsField("Vectors"), actions(submitButton("Enrol")));
  return element;
}

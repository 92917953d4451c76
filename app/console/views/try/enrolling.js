// Enrolling the probe that has just been tried, and taking that back.

import { faceOf } from "../../capture/boxes.js";
import { path, post } from "../../server/api.js";
import { warningsOf } from "../../server/words.js";
import { button } from "../../ui/controls.js";
import { askDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { notice } from "../../ui/states.js";
import { enrollPicture } from "../enroll/choosing.js";
import { soughtIn } from "../kinds.js";
import { calledIn } from "../people/names.js";
import { removeSample, WHAT_ELSE_GOES } from "../subjects/changes.js";
import { subjectNameField } from "../subjects/name-field.js";

/** Ask for a name, and enrol the probe, or its face at `box`. Resolves with `{ subject, sample }` if that was done. */
export async function enrollProbe(page, { file, vector }, box, suggestion) {
  const name = subjectNameField(page, "Subject’s name", suggestion);
  async function submit() {
    const subject = await name.confirmed();
    if (file) return { subject, sample: await enrollPicture(page.gallery, subject, file, box) };
    const json = { subject, vectors: [vector] };
    return { subject, sample: (await post(path`galleries/${page.gallery.name}/enroll`, { json })).samples[0] };
  }
  return askDialog(
    { title: box ? `Enrol this ${soughtIn(page.gallery)}` : "Enrol it under a name", verb: "Enrol", submit },
    file && (await faceOf(file, box)),
    name.element,
    h("p.hint", "A new name makes a new subject. It counts at once."),
  );
}

export function enrolledNotice(page, { subject, sample }, onUndone) {
  const who = calledIn(page.gallery, subject);
  if (sample.status === "duplicate") return notice("info", ["It was already enrolled for ", who, "."]);
  const admin = page.workspace.may("admin");
  const element = notice(
    sample.warnings.length ? "warn" : "good",
    ["Enrolled for ", who, "."],
    warningsOf(sample).map((warning) => h("p", warning)),
    h(
      "p.hint",
      admin
        ? `Undo erases that sample, and ${WHAT_ELSE_GOES}.`
        : "If that was a mistake, an admin can erase the sample.",
    ),
  );
  const undo = () => removeSample(page, sample.id).then(onUndone);
  if (admin) element.append(button("Undo", undo, { look: "plain.small" }));
  return element;
}

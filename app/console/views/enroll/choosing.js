// Enrolling one picture, and choosing which of its faces that is.

import { boxedPicture, numbered } from "../../capture/boxes.js";
import { formData, path, post, refusal } from "../../server/api.js";
import { openDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { soughtIn } from "../kinds.js";
import { calledIn } from "../people/names.js";
import { GONE, readSubject, removeSample, WHAT_ELSE_GOES } from "../subjects/changes.js";

export async function enrollPicture(gallery, subject, file, box) {
  const body = formData({ subject, files: file, box: box?.join(",") });
  return (await post(path`galleries/${gallery.name}/enroll`, { body })).samples[0];
}

/** Another face can take an enrolled one's place only for a key that may erase that one. */
export const mayChoose = (page, boxes, enrolledId) => boxes?.length > 1 && (!enrolledId || page.workspace.may("admin"));

/**
 * Ask which face is the subject's, and enrol it. Where the first of `boxes` is enrolled already, as `enrolledId`, it is
 * erased in favour of the choice. Resolves with the new sample, or with undefined if nothing was changed. The sample has
 * all the `boxes`, its own first. A subject who `existed` is not made again if they have gone.
 */
export async function enrollChosenFace(page, { subject, file, boxes, enrolledId, existed = enrolledId }) {
  const box = await chooseFace(page, file, subject, boxes, enrolledId && boxes[0]);
  if (!box || (enrolledId && box === boxes[0])) return;
  if (existed && !(await readSubject(page, subject))) throw refusal("No such subject", GONE);
  const sample = await enrollPicture(page.gallery, subject, file, box);
  if (enrolledId && sample.id !== enrolledId) await removeSample(page, enrolledId);
  return { ...sample, boxes: [box, ...boxes.filter((other) => other !== box)] };
}

async function chooseFace(page, file, subject, boxes, enrolled) {
  const noun = soughtIn(page.gallery);
  const picture = await boxedPicture(file);
  const build = (close) => {
    const mark = ({ box, short }) => ({
      box,
      label: box === enrolled ? "Enrolled" : `${noun === "hand" ? "Hand" : "Face"} ${short}`,
      short,
      tone: box === enrolled ? "good" : "neutral",
      choose: () => close(box),
    });
    picture.mark(numbered(boxes.map((box) => ({ box }))).map(mark));
    const effect = enrolled
      ? `Choosing another erases the enrolled one, and ${WHAT_ELSE_GOES}.`
      : `Only that ${noun} is kept.`;
    return [picture.element, h("p.hint", `Press a box. ${effect}`)];
  };
  const title = [`Which ${noun} is `, calledIn(page.gallery, subject), noun === "hand" ? "’s?" : "?"];
  return openDialog(title, build, "broad");
}

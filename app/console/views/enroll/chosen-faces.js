// Choosing a face from an import's report. The server then counts it in that report.

import { picker, PICTURES } from "../../capture/drop-zone.js";
import { ask, formData, refusal } from "../../server/api.js";
import { warningsOf } from "../../server/words.js";
import { button } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { toast } from "../../ui/toast.js";
import { soughtIn } from "../kinds.js";
import { enrollChosenFace, mayChoose } from "./choosing.js";

/** The button for one of the report's entries, where it has faces to choose from. */
export function faceChooser(page, { path, subject, boxes, sample_id: enrolledId, existed }, fileAt, onChosen) {
  if (!subject || !mayChoose(page, boxes, enrolledId)) return null;
  const slot = h("span");
  const enroll = async (picture) => {
    const file = new File([picture], path.split("/").at(-1)); // The report knows it by this name.
    const sample = await enrollChosenFace(page, { subject, file, boxes, enrolledId, existed });
    if (!sample) return;
    for (const warning of warningsOf(sample)) toast([named(file.name), `: ${warning}`], "bad");
    await onChosen();
  };
  const open = async ([{ file }]) => enroll(await checkedToBe(soughtIn(page.gallery), file, path, boxes));
  const choose = async () => {
    const file = await fileAt(path);
    if (file) return enroll(file);
    fill(slot, picker("Open this picture…", open, { accept: PICTURES })).firstChild.focus();
  };
  const label = `${enrolledId ? "Change" : "Choose"} the ${soughtIn(page.gallery)}`;
  return fill(slot, button(label, choose, { look: "plain.small" }));
}

/** The server kept no copy of the photo, but it is known by where its faces are. */
async function checkedToBe(kind, file, path, boxes) {
  const { results } = await ask("detect", { query: { kind }, body: formData({ files: file }) });
  const isAt = (box, found) => found?.every((value, place) => Math.abs(value - box[place]) <= box[2] / 10);
  if (boxes.every((box) => results.some((result) => isAt(box, result.box)))) return file;
  throw refusal("That is another picture", `${file.name} does not have the ${kind}s of ${path}. Open that one.`);
}

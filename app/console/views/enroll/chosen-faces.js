// The faces that have been chosen from an import's report, and the report as it stands after them.

import { picker, PICTURES } from "../../capture/drop-zone.js";
import { ask, formData, refusal } from "../../server/api.js";
import { button } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { soughtIn } from "../kinds.js";
import { sampleExists } from "../subjects/changes.js";
import { enrollChosenFace, mayChoose } from "./choosing.js";

export class ChosenFaces {
  #byPath = new Map(); // Each as a report's warning, with whether the file `hadFailed` and the sample `isNew`.

  /** They outlast a change of tab, and are the same on the Enrol and Jobs tabs. */
  static of({ workspace }, jobId) {
    if (!workspace.chosenFaces.has(jobId)) workspace.chosenFaces.set(jobId, new ChosenFaces());
    return workspace.chosenFaces.get(jobId);
  }

  /** The report, with those files moved from its failures and warnings to `chosen`, and counted. */
  appliedTo(result) {
    const chosen = [...this.#byPath.values()];
    if (!chosen.length || result.erased) return result;
    const mended = chosen.filter((entry) => entry.hadFailed);
    const added = mended.filter((entry) => entry.isNew);
    const others = (entries) => entries.filter(({ path }) => !this.#byPath.has(path));
    const counts = new Map(result.by_subject.map(({ name, sample_count: count }) => [name, count]));
    for (const { subject } of added) counts.set(subject, (counts.get(subject) ?? 0) + 1);
    return {
      ...result,
      chosen,
      enrolled: result.enrolled + added.length,
      duplicates: result.duplicates + mended.length - added.length,
      failed: others(result.failed),
      failed_count: result.failed_count - mended.length,
      warnings: others(result.warnings),
      warning_count: result.warning_count - (chosen.length - mended.length),
      subjects: result.subjects + counts.size - result.by_subject.length,
      by_subject: [...counts].map(([name, count]) => ({ name, sample_count: count })),
    };
  }

  /** The button for one of the report's entries, where it has faces to choose from. */
  chooser(page, { path, subject, boxes, sample_id: enrolledId }, fileAt, onChosen) {
    if (!subject || !mayChoose(page, boxes, enrolledId)) return null;
    const slot = h("span");
    const enroll = async (file) => {
      const sample = await enrollChosenFace(page, { subject, file, boxes, enrolledId });
      if (!sample) return;
      const origin = this.#byPath.get(path) ?? { hadFailed: !enrolledId, isNew: sample.status === "enrolled" };
      const entry = { path, subject, code: "several_faces", boxes: sample.boxes, sample_id: sample.id };
      this.#byPath.set(path, { ...origin, ...entry });
      onChosen();
    };
    const open = async ([{ file }]) => enroll(await checkedToBe(soughtIn(page.gallery), file, path, boxes));
    const choose = async () => {
      const file = await fileAt(path);
      if (file) return enroll(file);
      fill(slot, picker("Open this picture…", open, { accept: PICTURES })).firstChild.focus();
    };
    return fill(
      slot,
      button(`${enrolledId ? "Change" : "Choose"} the ${soughtIn(page.gallery)}`, choose, { look: "plain.small" }),
    );
  }

  async dropErased(page) {
    for (const { path, subject, sample_id: id } of [...this.#byPath.values()]) {
      const isGone = !(await sampleExists(page, subject, id));
      if (isGone && this.#byPath.get(path)?.sample_id === id) this.#byPath.delete(path);
    }
  }
}

/** The server kept no copy of the photo, but it is known by where its faces are. */
async function checkedToBe(kind, file, path, boxes) {
  const { results } = await ask("detect", { query: { kind }, body: formData({ files: file }) });
  const isAt = (box, found) => found?.every((value, place) => Math.abs(value - box[place]) <= box[2] / 10);
  if (boxes.every((box) => results.some((result) => isAt(box, result.box)))) return file;
  throw refusal("That is another picture", `${file.name} does not have the ${kind}s of ${path}. Open that one.`);
}

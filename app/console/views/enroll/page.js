// The Enrol tab: the webcam or typed vectors on one side, files on the other, and a report of each upload.

import { acceptDrops } from "../../capture/drop-zone.js";
import { parseVectors, vectorsField } from "../../capture/vectors.js";
import { galleryLink } from "../../routes.js";
import { path, post } from "../../server/api.js";
import { Live } from "../../server/live.js";
import { actions, form, submitButton } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { toast } from "../../ui/toast.js";
import { missingFaceNetworks } from "../networks.js";
import { calledIn } from "../people/names.js";
import { readSubject } from "../subjects/changes.js";
import { subjectNameField } from "../subjects/name-field.js";
import { filesCard } from "./files.js";
import { posingForm } from "./posing.js";
import { reportList } from "./reports.js";

export async function enrollPage(page) {
  const reports = reportList(page);
  const name = subjectNameField(page, "Subject’s name");
  const files = filesCard(page, name, reports);
  const one =
    page.gallery.kind === "vector"
      ? card("Type or paste", vectorForm(page, name))
      : card("From the webcam", posingForm(page, name, reports));
  await offerName(page, name);
  const columns = h("div.columns", one, h("div.stack.roomy", reports.element, files.element));
  return [missingFaceNetworks(page), acceptDrops(columns, files.take)];
}

/** "Add samples" brings a subject's name along. It stays only while they exist, and never in the browser's history. */
async function offerName(page, field) {
  const name = page.route.query.get("subject");
  if (!name) return;
  history.replaceState(null, "", galleryLink(page.gallery.name, "enroll"));
  field.set(name);
  const read = async (signal) => Boolean(await readSubject(page, name, signal));
  const exists = await Live.of(read, page.signal, { version: () => page.gallery.revision });
  exists.watch((still) => !still && field.typed() === name && field.set(""));
}

function vectorForm(page, name) {
  async function submit(data) {
    const json = { vectors: parseVectors(data.get("vectors")), subject: await name.confirmed() };
    const { subject, samples } = await post(path`galleries/${page.gallery.name}/enroll`, { json });
    const added = samples.filter((sample) => sample.status === "enrolled").length;
    toast([`Enrolled ${counted(added, "new vector")} for `, calledIn(page.gallery, subject), "."]);
    for (const warning of new Set(samples.flatMap((sample) => sample.warnings))) toast(warning, "bad");
    element.reset();
  }
  const element = form(submit, name.element, vectorsField("Vectors"), actions(submitButton("Enrol")));
  return element;
}

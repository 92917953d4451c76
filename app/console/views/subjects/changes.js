// Adding, renaming, merging and erasing subjects, and erasing their samples.

import { get, patch, path, refusal } from "../../server/api.js";
import { nullIfGone } from "../../server/live.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { toast } from "../../ui/toast.js";
import { called } from "../people/names.js";
import { displayNameField } from "../people/record.js";
import { confirmMerge } from "./merge.js";
import { metadataFields, saveMetadata } from "./metadata.js";
import { subjectNameField } from "./name-field.js";

const PICTURES_SHOWN = 4;
export const GONE = "This subject has been renamed or erased.";
export const WHAT_ELSE_GOES = "any model or saved comparison that has been made with it";

const address = (page, name) => path`galleries/${page.gallery.name}/subjects/${name}`;

/** Null if there is no such subject. */
export const readSubject = (page, name, signal) => get(address(page, name), { signal }).catch(nullIfGone);

export async function sampleExists(page, subject, id) {
  return Boolean((await readSubject(page, subject))?.samples.some((sample) => sample.id === id));
}

export function addSubject(page) {
  const name = subjectNameField(page, "Subject’s name");
  const fields = metadataFields();
  async function submit(data) {
    const [subject, shown] = [await name.confirmed(), data.get("display_name")?.trim()];
    if (await readSubject(page, subject)) throw refusal("That subject exists", "Open them to change their details.");
    const made = await saveMetadata(page.gallery, subject, fields.read(), { "If-None-Match": "*" });
    const now = shown ? await patch(address(page, subject), { json: { display_name: shown } }) : made;
    toast(["Added ", called(now), "."]);
  }
  return askDialog(
    { title: "New subject", verb: "Add the subject", submit },
    name.element,
    page.workspace.may("admin") && displayNameField(),
    fields.element,
    h("p.hint", "Their samples can come later. Until then they are not recognised."),
  );
}

export async function rename(page, subject) {
  const field = subjectNameField(page, "New name", subject.name, { renamed: subject.name });
  const change = (json) => patch(address(page, subject.name), { json, only: { "If-Match": subject.etag } });
  async function submit() {
    const name = await field.confirmed();
    const owner = name !== subject.name && (await readSubject(page, name));
    if (owner) return { owner };
    await change({ name });
    toast(["Renamed to ", named(name), "."]);
  }
  const { owner } =
    (await askDialog(
      { title: "Rename or merge", verb: "Rename", submit },
      field.element,
      h("p.hint", "To merge two subjects, give the other’s name. You will be asked first."),
    )) ?? {};
  if (!owner) return;
  const merged = await confirmMerge(subject, owner, change, (samples) => pictures(page, samples));
  if (merged) toast(["Merged into ", called(owner), "."]);
}

/** `subject` is live, so the question holds for the subject as they are when it is answered. */
export function eraseSubject(page, subject) {
  const { name } = subject.value;
  const loss = h("div.stack");
  subject.watch((now) => {
    const what = now && `${counted(now.samples.length, "sample")}, details and sightings`;
    fill(loss, now ? [pictures(page, now.samples), h("p", `This removes the whole subject for good: ${what}.`)] : GONE);
  });
  const submit = () => page.workspace.erasures.erase(address(page, name));
  return confirmDanger(
    { title: ["Erase ", called(subject.value), "?"], verb: "Erase the subject", submit },
    loss,
    sideEffects("them"),
  );
}

export function eraseSample(page, subject, sample) {
  const hasMore = Object.keys(subject.metadata).length || subject.display_name || page.gallery.keep_sightings_days;
  const takesSubject = subject.samples.length === 1 && !hasMore;
  return confirmDanger(
    { title: "Erase this sample?", verb: "Erase the sample", submit: () => removeSample(page, sample.id) },
    pictures(page, [sample]),
    h("p", takesSubject ? ["It is the last of ", called(subject), ", who goes with it."] : "The subject stays."),
    sideEffects("it"),
  );
}

export function removeSample(page, id) {
  return page.workspace.erasures.erase(path`galleries/${page.gallery.name}/samples/${id}`);
}

function pictures(page, samples) {
  const shown = samples.slice(0, PICTURES_SHOWN);
  return h(
    "div.actions.portraits",
    shown.map(({ id, filename }) => thumbnail(page.gallery, id, filename ?? "")),
  );
}

function sideEffects(source) {
  return h(
    "p.muted",
    `The models and saved comparisons that were made with ${source} go too, and the active model is trained again. `,
    `Import reports lose their entries about ${source}.`,
  );
}

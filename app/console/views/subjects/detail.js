// One subject in a dialog: their samples, and renaming, merging and erasing.

import { galleryLink } from "../../routes.js";
import { get, patch, path, remove } from "../../server/api.js";
import { actions, button, iconButton, linkButton } from "../../ui/controls.js";
import { askDialog, confirmDanger, openDialog } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { toast } from "../../ui/toast.js";
import { subjectNameField } from "./name-field.js";

const SAMPLES_AT_A_TIME = 120;
const relearning = (source) => `Every model that learned from ${source} goes too, and the active one is trained again.`;
const address = (page, name) => path`galleries/${page.gallery.name}/subjects/${name}`;

/** Resolves, once the dialog has closed, with whether anything was changed. */
export async function openSubject(page, name) {
  const subject = await get(address(page, name), { signal: page.signal });
  const before = subject.samples.length;
  const changed = await openDialog(named(name), (close) => detail(page, subject, close), "broad");
  if (!changed && subject.samples.length === before) return false;
  await page.refresh();
  return true;
}

function detail(page, subject, close) {
  const admin = page.workspace.may("admin");
  const tally = h("p.muted", counted(subject.samples.length, "sample"));
  const list = h("ul.samples");
  const more = button("Show more", extend);
  const closing = (change) => async () => (await change(page, subject)) && close(true);

  function extend() {
    const shown = list.children.length;
    list.append(...subject.samples.slice(shown, shown + SAMPLES_AT_A_TIME).map(entry));
    more.hidden = list.children.length === subject.samples.length;
  }

  function entry(sample) {
    const label = sample.filename ?? sample.id;
    const erase = async () => {
      if (!(await eraseSample(page, sample, subject.samples.length === 1))) return;
      subject.samples = subject.samples.filter((other) => other !== sample);
      tally.textContent = counted(subject.samples.length, "sample");
      item.remove();
      if (!subject.samples.length) close(true);
    };
    const bin = admin && iconButton("trash", `Erase ${label}`, erase);
    const item = h("li", thumbnail(page.gallery, sample.id, label), h("small", { title: label }, named(label)), bin);
    return item;
  }

  extend();
  return [
    tally,
    list,
    more,
    !admin && h("p.hint", "Renaming, merging and erasing need an admin key."),
    actions(
      linkButton("Add samples", galleryLink(page.gallery.name, "enrol", { subject: subject.name }), {
        look: "plain",
        symbol: "plus",
      }),
      admin && button("Rename or merge", closing(rename), { symbol: "swap" }),
      admin && button("Erase", closing(eraseSubject), { look: "wary", symbol: "trash" }),
    ),
  ];
}

async function rename(page, subject) {
  const change = (json) => patch(address(page, subject.name), { json });
  const submit = (data) =>
    change({ name: data.get("subject") }).catch((error) => {
      if (error.code !== "subject_exists") throw error;
      return { taken: data.get("subject") };
    });
  const renamed = await askDialog(
    { title: "Rename or merge", verb: "Rename", submit },
    subjectNameField(page, "New name", subject.name).element,
    h("p.hint", "To merge two subjects, give the other’s name. You will be asked first."),
  );
  if (!renamed?.taken) return announced(renamed, ["Renamed to ", named(renamed?.name), "."]);
  const owner = renamed.taken;
  const merged = await confirmDanger(
    { title: ["Merge into ", named(owner), "?"], verb: "Merge", submit: () => change({ name: owner, merge: true }) },
    ["That name is taken. Merging gives the ", counted(subject.samples.length, "sample"), " of ", named(subject.name)],
    [" to ", named(owner), ", and cannot be undone."],
  );
  return announced(merged, ["Merged into ", named(owner), "."]);
}

async function eraseSubject(page, { name, samples }) {
  const erased = await confirmDanger(
    { title: ["Erase ", named(name), "?"], verb: "Erase the subject", submit: () => remove(address(page, name)) },
    `This removes their ${counted(samples.length, "sample")} for good. ${relearning("them")}`,
  );
  return announced(erased, "The subject has been erased.");
}

function eraseSample(page, sample, isLast) {
  const submit = () => remove(path`galleries/${page.gallery.name}/samples/${sample.id}`);
  return confirmDanger(
    { title: "Erase this sample?", verb: "Erase the sample", submit },
    isLast && "It is the subject’s last, so they go with it. ",
    relearning("it"),
  );
}

function announced(done, message) {
  if (done) toast(message);
  return done;
}

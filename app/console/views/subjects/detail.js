// One subject in a dialog: their details and samples. It closes when they are renamed or erased, by anybody.

import { galleryLink } from "../../routes.js";
import { Live, watchPart } from "../../server/live.js";
import { actions, button, iconButton, linkButton } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, fillList, h, named } from "../../ui/dom.js";
import { counted, moment } from "../../ui/format.js";
import { loadInto, notice } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { called } from "../people/names.js";
import { recordButtons, recordList } from "../people/record.js";
import { eraseSample, eraseSubject, GONE, readSubject, rename } from "./changes.js";
import { editMetadata, metadataList } from "./metadata.js";

// So many fit without scrolling, which a phone would give no sign of.
const FIRST_SAMPLES = { phone: 2, wider: 10 };
const SAMPLES_AT_A_TIME = 120;

/** The dialog opens before the subject has been read, so a second click cannot open another. */
export function openSubject(page, name) {
  const title = h("span", named(name));
  const build = (close, signal) => {
    const body = h("div.stack");
    const load = async () => {
      const subject = await Live.of(() => readSubject(page, name, signal), signal, {
        version: () => page.gallery.revision,
      });
      if (!subject.value) return notice("info", null, GONE);
      subject.watch((now) => (now ? fill(title, called(now)) : close()));
      return detail(page, subject);
    };
    loadInto(body, load, signal);
    return body;
  };
  return openDialog(title, build, "broad");
}

function detail(page, subject) {
  const admin = page.workspace.may("admin");
  const details = h("div.slot");
  watchPart(
    subject,
    () => subject.value?.metadata,
    (metadata) => fill(details, metadataList(metadata)),
  );
  const addSamples = galleryLink(page.gallery.name, "enroll", { subject: subject.value.name });
  return [
    recordList(subject),
    details,
    sampleList(page, subject),
    !admin && h("p.hint", "Renaming, merging, retiring and erasing need an admin key."),
    actions(
      linkButton("Add samples", addSamples, { look: "plain" }),
      button("Edit details", () => editMetadata(page.gallery, subject.value)),
      admin && button("Rename or merge", () => rename(page, subject.value)),
      admin && recordButtons(page, subject),
      admin && button("Erase the whole subject", () => eraseSubject(page, subject), { look: "wary" }),
    ),
  ];
}

function sampleList(page, subject) {
  let wanted = matchMedia("(width < 600px)").matches ? FIRST_SAMPLES.phone : FIRST_SAMPLES.wider;
  const tally = h("p.muted");
  const list = h("ul.samples");
  const extend = () => {
    wanted += SAMPLES_AT_A_TIME;
    render();
  };
  const more = button("Show more", extend, { look: "plain.small" });

  function entry(sample) {
    const label = sample.filename ?? sample.id;
    return h(
      "li",
      thumbnail(page.gallery, sample.id, label),
      h("small", { title: label }, named(label)),
      sample.created && h("small.enrolled", moment(sample.created)),
      page.workspace.may("admin") &&
        iconButton("trash", `Erase ${label}`, () => eraseSample(page, subject.value, sample)),
    );
  }

  function render() {
    const samples = subject.value?.samples ?? [];
    more.hidden = samples.length <= wanted;
    fill(tally, !more.hidden && `${wanted} of `, samples.length ? counted(samples.length, "sample") : "No samples");
    fillList(list, samples.slice(0, wanted), entry);
  }

  subject.watch(render);
  return [h("div.spread", tally, more), list];
}

// A person's record: what to call them, their last day, retiring them, and a copy of all that is held on them.

import { getBlob, patch, path } from "../../server/api.js";
import { watchPart } from "../../server/live.js";
import { button, field, input } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { fill, h, named, saveBlob } from "../../ui/dom.js";
import { counted, moment } from "../../ui/format.js";
import { pairs } from "../../ui/layout.js";
import { called } from "./names.js";

const address = (page, name) => path`galleries/${page.gallery.name}/subjects/${name}`;
const today = () => new Date().toISOString().slice(0, 10); // A last day ends in UTC.

export const RETIRING = "Their details, sightings and attendance stay. An import does not bring them back unasked.";

export const retire = (page, name) => page.workspace.erasures.erase(`${address(page, name)}/samples`);

/** `subject` is live. */
export function recordList(subject) {
  const slot = h("div.slot");
  const entries = ({ expires, retired }) =>
    [
      ["Last day", expires],
      ["Retired", retired && moment(retired)],
    ].filter(([, value]) => value);
  watchPart(
    subject,
    () => entries(subject.value ?? {}),
    (now) => fill(slot, now.length && pairs(now.map(([label, value]) => [label, named(value)]))),
  );
  return slot;
}

/** For an admin. */
export function recordButtons(page, subject) {
  const { name } = subject.value;
  const query = { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const download = async () => saveBlob(await getBlob(`${address(page, name)}/export`, { query }), `${name}.zip`);
  const retiring = button("Retire", () => askToRetire(page, subject.value), { look: "wary" });
  subject.watch((now) => (retiring.hidden = Boolean(now?.retired)));
  return [
    button("Display name and last day", () => editRecord(page, subject.value)),
    button("Download their data", download, { symbol: "download" }),
    retiring,
  ];
}

export function displayNameField(value) {
  const control = input("display_name", { value: value ?? "", maxLength: 200 });
  return field("Display name", control, "It is used in greetings, sightings and attendance.");
}

function editRecord(page, subject) {
  async function submit(data) {
    // Only what was edited is sent, so that another admin's change to the other field stays.
    const edited = [...data].filter(([name, value]) => value !== (subject[name] ?? ""));
    const json = Object.fromEntries(edited.map(([name, value]) => [name, value || null]));
    if (edited.length) await patch(address(page, subject.name), { json });
  }
  // A slip in the year would erase their samples at once, so a day that has passed is not taken here.
  const hasPassed = subject.expires && subject.expires < today();
  return askDialog(
    { title: ["Record of ", called(subject)], verb: "Save", submit },
    displayNameField(subject.display_name),
    field(
      "Last day",
      input("expires", { type: "date", value: subject.expires ?? "", min: hasPassed ? subject.expires : today() }),
      "After it they are retired: their samples are erased, and their attendance stays. Leave it empty for none.",
    ),
  );
}

function askToRetire(page, subject) {
  const samples = counted(subject.samples.length, "sample");
  return confirmDanger(
    { title: ["Retire ", called(subject), "?"], verb: "Retire them", submit: () => retire(page, subject.name) },
    h("p", `This erases their ${samples} for good, with all that was learned from them and the visitors like them.`),
    h("p.muted", RETIRING),
  );
}

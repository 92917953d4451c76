// Asking whose some files are, and whether a table among them is their roster.

import { faceOf } from "../../capture/boxes.js";
import { actions, button, form, submitButton } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { calledIn } from "../people/names.js";
import { subjectNameField } from "../subjects/name-field.js";

export const BY_PATHS = Symbol("the files’ paths name their subjects");
const PICTURES_SHOWN = 12;
const MOST_STEMS = 2; // One person's pictures are named in a way or two, as by a phone and a camera.

export const folderOf = ({ path }) => path.slice(0, path.lastIndexOf("/") + 1);
export const fileOf = (entry) => entry.file ?? entry.read();
const lettersOf = (text) => text.toLowerCase().replace(/\P{L}/gu, "");

/** Whether nothing in these files' paths suggests anybody but `subject`. */
export function plainlyOf(subject, entries) {
  const folders = new Set(entries.map((entry) => folderOf(entry).toLowerCase()));
  const stems = new Set(entries.map(({ path }) => lettersOf(path.replace(/^.*\/|\.\w+$/g, ""))));
  return folders.size === 1 && ["", `${subject.toLowerCase()}/`].includes([...folders][0]) && stems.size <= MOST_STEMS;
}

export function askSubject(page, count) {
  const name = subjectNameField(page, "Subject’s name");
  return openDialog(`Who is in ${count === 1 ? "this file" : `these ${count} files`}?`, (close) =>
    form(
      async () => close(await name.confirmed()),
      name.element,
      h("p.hint", "If they are several subjects, as in ann_1.jpg and bob_1.jpg, the files can name them."),
      actions(
        button("Use the files’ names", () => close(BY_PATHS)),
        submitButton("Enrol"),
      ),
    ),
  );
}

/** `entries` are the files, and none where they are in an archive that the browser cannot open. */
export async function askIfAllAre(page, subject, entries) {
  const step = Math.max(entries.length / PICTURES_SHOWN, 1);
  const some = entries.slice(0, PICTURES_SHOWN).map((_, place) => entries[Math.floor(place * step)]);
  const portrait = async (entry) =>
    h("li", await faceOf(await fileOf(entry), null, ""), h("small", { title: entry.path }, named(entry.path)));
  const portraits = await Promise.all(some.map(portrait));
  const build = (close) => [
    h("p", "You typed a name, but the files’ folders or names may stand for other subjects."),
    entries.length
      ? [h("ul.samples.glimpse", portraits), h("p.hint", `${counted(entries.length, "file")} in all.`)]
      : h("p.hint", "To give them all to that subject, unpack the archive and drop its files."),
    actions(
      button("No, go by the folders and names", () => close(BY_PATHS), { "data-first": "" }),
      entries.length && button("Yes, all of them", () => close(subject), { look: "primary" }),
    ),
  ];
  return openDialog(["Are these all ", calledIn(page.gallery, subject), "?"], build, "broad");
}

/** Resolves with the chosen entry, with null for none of them, or with undefined if dismissed. */
export function askWhichRoster(tables) {
  return openDialog(tables.length > 1 ? "Is one of these the roster?" : "Is this the roster?", (close) => {
    const use = (table) =>
      button("Use it", () => close(table), { look: "primary", ariaLabel: `Use it: ${table.path}` });
    return [
      h("p", "A roster has a row for each subject, and says whose the pictures are."),
      h(
        "ul.files",
        tables.map((table) => h("li", h("div", named(table.path)), use(table))),
      ),
      actions(button("No, go by the folders", () => close(null))),
    ];
  });
}

// Enrolling from files: deciding whose they are, and sending each kind its own way.

import { dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { zipEntries } from "../../capture/zip.js";
import { actions, button, checkbox, form, iconButton, submitButton } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { notice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { subjectNameField } from "../subjects/name-field.js";
import { importFiles } from "./importing.js";
import { enrollPictures } from "./pictures.js";

const ARCHIVE = /^[^/]*\.(zip|tar|tgz|gz|mat|npz)$/i;
const ROSTER = /^[^/]*\.(csv|tsv|xlsx)$/i;
const CLUTTER = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;
const NO_FOLDER_NAME = /^\.|\\/;
const BY_PATHS = Symbol("the files’ paths name their subjects");

const folderOf = ({ path }) => path.slice(0, path.lastIndexOf("/") + 1);

/** Resolves with the card, and `take(picked)` for files that are dropped elsewhere. `name` is the page's name field. */
export function filesCard(page, name, reports) {
  const isVector = page.gallery.kind === "vector";
  const dryRun = checkbox("dry", "Dry run first: check every file before anything is enrolled");
  const rosterSlot = h("div.slot");
  let roster;

  async function take(picked) {
    if (!picked.length) return toast("That folder has no files. Choose another.", "bad");
    const [rosters, archives] = [ROSTER, ARCHIVE].map((kind) => picked.filter(({ path }) => kind.test(path)));
    const files = picked.filter((entry) => !rosters.includes(entry) && !archives.includes(entry));
    if (rosters.length > 1) return toast("There are several rosters among these files. Give one at a time.", "bad");
    if (rosters.length) holdRoster(rosters[0].file);
    if (!files.length && !archives.length) return;
    const subject = roster ? BY_PATHS : await whose(files, archives);
    if (!subject) return;
    if (subject === BY_PATHS) return importByPaths(files, archives);
    name.set(""); // Or the next person would be enrolled under it by mistake.
    enrollAll(subject, [...files, ...(await Promise.all(archives.map(contentsOf))).flat()]);
  }

  async function whose(files, archives) {
    const inFolders = archives.length > 0 || files.some(folderOf);
    if (!name.typed()) return inFolders ? BY_PATHS : askSubject(page, files.length);
    const subject = await name.confirmed();
    if (!archives.length && new Set(files.map(folderOf)).size === 1) return subject;
    const opened = await Promise.all(archives.map(contentsOf));
    return askIfAllAre(
      subject,
      opened.every((contents) => contents.length),
    );
  }

  function importByPaths(files, archives) {
    const checked = dryRun.control.checked && "dry run";
    for (const { file } of archives)
      load(file.name, { archive: file, roster, first: checked || (roster && "dry run") });
    if (files.length) {
      const isExport = files.some(({ file }) => file.name === "manifest.json");
      const subjectFrom = roster || files.some(folderOf) ? undefined : "filename";
      const first = checked || (!isExport && "preview");
      load(counted(files.length, "file"), { picked: files, roster, subjectFrom, first });
    }
    holdRoster(undefined);
  }

  function enrollAll(subject, entries) {
    const kept = entries.filter(({ path }) => !CLUTTER.test(path));
    if (isVector) return importVectors(subject, kept);
    const files = kept.map((entry) => entry.file ?? entry.read);
    reports.add(subject, (body) => enrollPictures(page, body, { subject, files: opened(files), total: files.length }));
  }

  /** Only an import reads .npy files, so the name must do as a folder's. */
  async function importVectors(subject, entries) {
    if (NO_FOLDER_NAME.test(subject)) return toast("Use a name without \\ or a leading dot, and rename it.", "bad");
    const files = await Promise.all(entries.map((entry) => entry.file ?? entry.read()));
    load(subject, { picked: files.map((file) => ({ path: `${subject}/${file.name}`, file })), subjectFrom: "top" });
  }

  function holdRoster(file) {
    roster = file;
    if (!file) return fill(rosterSlot);
    const alone = () => {
      load(file.name, { roster, first: "preview" });
      holdRoster(undefined);
    };
    const next = h("p", "Now give its pictures: a folder, an archive or loose files.");
    const held = notice("info", ["Roster: ", named(file.name)], next, button("Import it without pictures", alone));
    held.append(iconButton("close", "Put the roster aside", () => holdRoster(undefined)));
    fill(rosterSlot, held);
  }

  const load = (title, source) => reports.add(title, (body) => importFiles(page, body, source));
  const noun = isVector ? ".npy files" : "pictures";
  const zone = dropZone(
    `Drop ${noun}, a folder, an archive or a roster`,
    "With a name typed, they go to that subject. Otherwise each folder is a subject. A roster is a CSV or xlsx file " +
      "with a row for each subject. A .mat or .npz set counts as an archive.",
    picker(`Choose ${noun}`, take, { multiple: true, accept: isVector ? ".npy" : PICTURES }),
    picker("Choose a folder", take, { webkitdirectory: true }),
    picker("Choose an archive", take, { accept: ".zip,.tar,.tgz,.gz,.mat,.npz" }),
    picker("Choose a roster", take, { accept: ".csv,.tsv,.xlsx" }),
  );
  return { element: card("From files", rosterSlot, zone, dryRun), take };
}

async function contentsOf({ file }) {
  const entries = /\.zip$/i.test(file.name) ? await zipEntries(file) : [];
  return [...entries].map(([path, read]) => ({ path, read }));
}

/** Files, of which those in a zip are unpacked one at a time. */
async function* opened(files) {
  for (const file of files) yield file instanceof File ? file : file();
}

function askSubject(page, count) {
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

function askIfAllAre(subject, possible) {
  return openDialog(["Are these all ", named(subject), "?"], (close) => [
    h("p", "You typed a name, and these files come in folders that may name other subjects."),
    !possible && h("p.hint", "To give them all to that subject, unpack the archive and drop its files."),
    actions(
      button("No, go by the folders", () => close(BY_PATHS)),
      possible && button("Yes, all of them", () => close(subject), { look: "primary" }),
    ),
  ]);
}

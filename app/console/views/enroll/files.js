// Enrolling from files: deciding whose they are, and sending each kind its own way.

import { dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { zipEntries } from "../../capture/zip.js";
import { button, checkbox, iconButton } from "../../ui/controls.js";
import { fill, h, named, reveal } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { notice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { calledIn } from "../people/names.js";
import { importFiles } from "./importing.js";
import { enrollPictures } from "./pictures.js";
import { askIfAllAre, askSubject, askWhichRoster, BY_PATHS, fileOf, folderOf, plainlyOf } from "./whose.js";

const ARCHIVE = /^[^/]*\.(zip|tar|tgz|gz|mat|npz)$/i;
const TABLE = /\.(csv|tsv|xlsx|xls|ods|numbers)$/i;
const UNREAD_TABLE = /\.(xls|ods|numbers)$/i;
const CLUTTER = /(^|\/)(\.|~\$|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;
const MOST_TABLES = 5;
const NO_FOLDER_NAME = /^\.|\\/;

const { compare } = new Intl.Collator(undefined, { numeric: true });
const isClutter = ({ path }) => CLUTTER.test(path);
const isTable = (entry) => TABLE.test(entry.path) && !isClutter(entry);

/** Resolves with the card, and `take(picked)` for files that are dropped elsewhere. `name` is the page's name field. */
export function filesCard(page, name, reports) {
  const isVector = page.gallery.kind === "vector";
  const dryRun = checkbox("dry", "Dry run first: check every file before anything is enrolled");
  const rosterSlot = h("div.slot");
  let roster;

  async function take(picked) {
    if (!picked.length) return toast("That folder has no files. Choose another.", "bad");
    picked.sort((a, b) => compare(a.path, b.path)); // A browser gives a folder's files in the disk's order.
    const rosters = picked.filter((entry) => isTable(entry) && !folderOf(entry));
    const archives = picked.filter(({ path }) => ARCHIVE.test(path));
    const files = picked.filter((entry) => !rosters.includes(entry) && !archives.includes(entry));
    if (rosters.length > 1) return toast("There are several rosters among these files. Give one at a time.", "bad");
    if (rosters.length && !holdRoster(rosters[0].file)) return;
    if (!files.length && !archives.length) return;
    const unpacked = await Promise.all(archives.map(contentsOf));
    const entries = [...files, ...unpacked.flat()].filter((entry) => !isClutter(entry));
    const samples = unpacked.every((contents) => contents.length) ? entries.filter((entry) => !isTable(entry)) : [];
    const subject = roster ? BY_PATHS : await whose(samples, archives.length > 0);
    if (!subject) return;
    if (subject !== BY_PATHS) return enrollAll(subject, samples);
    if (roster || (await settleRoster(entries.filter(isTable)))) importByPaths(files, archives);
  }

  async function whose(samples, hasArchives) {
    if (!name.typed()) return hasArchives || samples.some(folderOf) ? BY_PATHS : askSubject(page, samples.length);
    const subject = await name.confirmed();
    return !hasArchives && plainlyOf(subject, samples) ? subject : askIfAllAre(page, subject, samples);
  }

  /** A table inside a folder may be its roster. Resolves with whether to go on. */
  async function settleRoster(tables) {
    const chosen = tables.length ? await askWhichRoster(tables.slice(0, MOST_TABLES)) : null;
    return chosen ? holdRoster(await fileOf(chosen)) : chosen === null;
  }

  function importByPaths(files, archives) {
    const checked = dryRun.control.checked && "dry run";
    for (const { file } of archives)
      load(file.name, { archive: file, roster, first: checked || (roster && "dry run") });
    if (files.length) {
      const isExport = files.some(({ file }) => file.name === "manifest.json");
      const given = { subject_from: roster || files.some(folderOf) ? undefined : "filename" };
      const first = checked || (!isExport && "preview");
      load(titleOf(files), { picked: files.filter(({ file }) => file !== roster), roster, given, first });
    }
    holdRoster(undefined);
  }

  function enrollAll(subject, entries) {
    name.set(""); // Or the next person would be enrolled under it by mistake.
    if (isVector || dryRun.control.checked) return importFor(subject, entries);
    const files = opened(entries);
    const work = (body) => enrollPictures(page, body, { subject, files, total: entries.length });
    reports.add(calledIn(page.gallery, subject), work);
  }

  /** Only an import reads .npy files, or can be a dry run. */
  async function importFor(subject, entries) {
    const folder = NO_FOLDER_NAME.test(subject) ? "files" : subject;
    const filed = async (entry) => ({
      path: `${folder}/${entry.path.replaceAll("/", " ")}`,
      file: await fileOf(entry),
    });
    const given = { subject_from: "top", same_as: { [folder]: subject }, readmit: true };
    load(subject, { picked: await Promise.all(entries.map(filed)), given, first: dryRun.control.checked && "dry run" });
  }

  /** False for a file that cannot be one. */
  function holdRoster(file) {
    roster = file && !UNREAD_TABLE.test(file.name) ? file : undefined;
    if (!roster) {
      const advice = "Open it in its spreadsheet program, save it as .xlsx or CSV, and give that.";
      reveal(fill(rosterSlot, file && notice("bad", [named(file.name), " cannot be read as a roster"], advice)));
      return false;
    }
    const alone = () => {
      load(file.name, { roster, first: "preview" });
      holdRoster(undefined);
    };
    const next = h("p", "Now give its pictures: a folder, an archive or loose files.");
    const held = notice("info", ["Roster: ", named(file.name)], next, button("Import it without pictures", alone));
    held.append(iconButton("close", "Put the roster aside", () => holdRoster(undefined)));
    reveal(fill(rosterSlot, held));
    return true;
  }

  const load = (title, source) => reports.add(named(title), (body) => importFiles(page, body, { ...source, title }));
  const noun = isVector ? ".npy files" : "pictures";
  const zone = dropZone(
    `Drop ${noun}, a folder, an archive or a roster`,
    "With a name typed, they go to that subject. Otherwise each folder is a subject. A roster is a CSV or xlsx file " +
      "with a row for each subject. A .mat or .npz set counts as an archive.",
    picker(`Choose ${noun}`, take, { multiple: true, accept: isVector ? ".npy" : PICTURES }),
    picker("Choose a folder", take, { webkitdirectory: true }),
    picker("Choose an archive", take, { accept: ".zip,.tar,.tgz,.gz,.mat,.npz" }),
    picker("Choose a roster", take, { accept: ".csv,.tsv,.xlsx,.xls" }),
  );
  return { element: card("From files", rosterSlot, zone, dryRun), take };
}

function titleOf(files) {
  const tops = new Set(files.map((entry) => folderOf(entry).split("/")[0]));
  return (tops.size === 1 && [...tops][0]) || counted(files.length, "file");
}

async function contentsOf({ file }) {
  const entries = /\.zip$/i.test(file.name) ? await zipEntries(file) : [];
  return [...entries].map(([path, read]) => ({ path, read }));
}

/** Files, of which those in a zip are unpacked one at a time. */
async function* opened(entries) {
  for (const entry of entries) yield fileOf(entry);
}

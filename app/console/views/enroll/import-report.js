// What an import did or would do: who got what, and a reason for each file that was not plainly enrolled.

import { refusal } from "../../server/api.js";
import { nullIfGone } from "../../server/live.js";
import { readJob } from "../../server/jobs.js";
import { plainly, warningText, worded } from "../../server/words.js";
import { disclosure, iconButton } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted, whole } from "../../ui/format.js";
import { figures } from "../../ui/layout.js";
import { badge, notice } from "../../ui/states.js";
import { placeholder, thumbnail } from "../../ui/thumbnail.js";
import { calledIn } from "../people/names.js";
import { rosterPeople } from "../people/roster.js";
import { eraseSample, GONE, readSubject } from "../subjects/changes.js";
import { faceChooser } from "./chosen-faces.js";

const OPEN_UP_TO = 12;

/** [words, tone] for an import that has run to its end. */
export function importOutcome({ enrolled, duplicates, failed_count: failed, warning_count: warned, roster }) {
  if (failed && !enrolled && !duplicates) return ["every file failed", "bad"];
  if (failed) return [`${counted(failed, "file")} failed`, "warn"];
  if (warned) return [counted(warned, "warning"), "warn"];
  return enrolled || duplicates || roster !== null ? ["succeeded", "good"] : ["nothing to enrol", "warn"];
}

/**
 * `fileAt(path)` resolves with one of the import's files, where the browser still has it, and `corrections(result)`
 * gives a dry run's fields. `reread()` shows the report as the server has it now, and resolves with whether it has one.
 */
export function importReport(page, job, { fileAt = async () => null, corrections } = {}) {
  const element = h("div.stack");
  let result = job.result;

  function draw() {
    const known = new Set(result.by_subject?.map(({ name }) => name));
    const chooser = (entry) => faceChooser(page, { ...entry, existed: known.has(entry.subject) }, fileAt, reread);
    const remedy = (entry) => !result.dry_run && (chooser(entry) ?? sampleEraser(page, entry));
    redraw(element, outcome(result), corrections?.(result), findings(page, result, remedy), advice(result));
  }

  async function reread() {
    const now = (await readJob(job.id).catch(nullIfGone))?.result ?? { ...result, erased: true };
    if (JSON.stringify(now) !== JSON.stringify(result)) {
      result = now;
      draw();
    }
    return !result.erased;
  }

  draw();
  return { element, reread };
}

/** A sample that a warning shows to be misfiled can be erased on the spot. */
function sampleEraser(page, { path, subject, sample_id: id }) {
  if (!id || !page.workspace.may("admin")) return null;
  return iconButton("trash", `Erase ${path}`, async () => {
    const owner = await readSubject(page, subject);
    if (!owner) throw refusal("No such subject", GONE);
    await eraseSample(page, owner, { id, filename: path });
  });
}

/** Whoever works through a long list keeps their place in it. */
function redraw(element, ...content) {
  const lists = () => [...element.querySelectorAll("details > div > ul")];
  const state = (list) => [list.closest("details").open, list.scrollTop, list.contains(document.activeElement)];
  const before = new Map(lists().map((list) => [list.ariaLabel, state(list)]));
  fill(element, content);
  for (const list of lists().filter((list) => before.has(list.ariaLabel))) {
    const [open, scrolled, focused] = before.get(list.ariaLabel);
    list.closest("details").open = open;
    list.scrollTop = scrolled;
    if (focused) list.focus({ preventScroll: true });
  }
}

function outcome(result) {
  const { enrolled, subjects, duplicates, skipped, failed_count: failures, dry_run: rehearsal } = result;
  const [words, tone] = importOutcome(result);
  return [
    rehearsal && notice("info", null, "This was a dry run, and changed nothing."),
    tone === "bad" && notice("bad", null, `Nothing ${rehearsal ? "would be" : "was"} enrolled: ${words}.`),
    figures(
      [rehearsal ? "To enrol" : "Enrolled", whole(enrolled), subjects > 0 && `for ${counted(subjects, "subject")}`],
      ["Already there", whole(duplicates)],
      ["Skipped", whole(skipped)],
      ["Failed", whole(failures)],
    ),
  ];
}

function advice({ failed_count: failures }) {
  return failures && h("p.hint", "Mend them and import it all again: what is already there is not doubled.");
}

/** Who would get which files, judged by their names alone. */
export function importPreview(page, preview, corrections) {
  return [
    notice("info", `This is for ${counted(preview.subjects, "subject")}`, "Nothing has been enrolled yet."),
    corrections(preview),
    findings(page, preview, () => null, true),
  ];
}

function findings(page, result, remedy, isPreview = false) {
  const { failed = [], warnings = [], skipped_files: skipped = [], by_subject: subjects = [], roster } = result;
  const whose = ({ subject }) => subject && h("span.muted", " · ", calledIn(page.gallery, subject));
  const file = (picture, words) => (entry) =>
    h("li", picture(entry), h("div", named(entry.path), whose(entry), h("p.hint", words(entry))), remedy(entry));
  const enrolled = ({ sample_id: id, path }) => id && thumbnail(page.gallery, id, `What was enrolled of ${path}`);
  const failure = file(
    ({ boxes }) => boxes && placeholder("people"),
    (entry) => (entry.boxes ? worded(entry).detail : Object.values(worded(entry)).filter(Boolean).join(". ")),
  );
  const shareOf = (entry) => share(page.gallery, entry);
  const warning = file(enrolled, warningText);
  const omission = file(
    () => null,
    ({ detail }) => plainly(detail),
  );
  return [
    section("Failed", failed, result.failed_count, failure, true),
    section("Chosen afterwards", result.chosen ?? [], undefined, warning, true),
    section("Warnings", warnings, result.warning_count, warning, true),
    section(isPreview ? "Who gets what" : "Who got what", subjects, result.subjects, shareOf, isPreview || undefined),
    section("Skipped", skipped, result.skipped, omission),
    roster && rosterFindings(page, result),
  ];
}

function share(gallery, { name, sample_count: count, files, exists, similar }) {
  const paths = files?.length && h("p.hint", named(files.join(", ") + (count > files.length ? ", …" : "")));
  const near = similar?.length && h("p.hint", "Kept apart from ", named(similar.join(" and ")), ".");
  const who = exists === false ? named(name) : calledIn(gallery, name);
  return h("li", h("div", who, paths, near), exists === false && badge("new", "good"), badge(whole(count)));
}

function rosterFindings(page, result) {
  const { roster } = result;
  const { rows, created, updated, unchanged } = roster;
  const entry = (text) => h("li", named(text));
  const list = (title, name) => section(title, roster[name] ?? [], roster[`${name}_count`], entry);
  return [
    h("h3", `The roster has ${counted(rows, "row")}`),
    figures(["New", whole(created)], ["Updated", whole(updated)], ["Unchanged", whole(unchanged)]),
    list("Rows with no picture", "without_picture"),
    list("Pictures with no row", "without_row"),
    rosterPeople(page, result),
  ];
}

function section(title, entries, count = entries.length, row, open = entries.length <= OPEN_UP_TO) {
  if (!entries.length) return null;
  const element = disclosure(
    `${title} (${whole(count)})`,
    h("ul.files", { tabIndex: 0, ariaLabel: title }, entries.map(row)),
    count > entries.length &&
      h("p.hint", `${whole(entries.length)} are listed. A report holds the first thousand, and none that were erased.`),
  );
  element.open = open;
  return element;
}

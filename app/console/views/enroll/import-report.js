// What an import did or would do: who got what, and a reason for each file that was not plainly enrolled.

import { picker, PICTURES } from "../../capture/drop-zone.js";
import { button, disclosure } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted, whole } from "../../ui/format.js";
import { figures } from "../../ui/layout.js";
import { badge, notice } from "../../ui/states.js";
import { enrollChosenFace, mayChoose, SEVERAL_FACES } from "./choosing.js";

const OPEN_UP_TO = 12;

/** [words, tone] for an import that has run to its end. */
export function importOutcome({ enrolled, duplicates, failed_count: failed, warning_count: warned, roster }) {
  if (failed && !enrolled && !duplicates) return ["every file failed", "bad"];
  if (failed) return [`${counted(failed, "file")} failed`, "warn"];
  if (warned) return [counted(warned, "warning"), "warn"];
  return enrolled || duplicates || roster !== null ? ["succeeded", "good"] : ["nothing to enrol", "warn"];
}

/** `fileAt(path)` resolves with one of the import's files, where the browser still has it. */
export function importReport(page, result, fileAt = async () => null) {
  const { enrolled, subjects, duplicates, skipped, failed_count: failures, dry_run: rehearsal } = result;
  const remedy = (entry) =>
    !rehearsal && mayChoose(page, entry.boxes, entry.sample_id) && faceChooser(page, entry, fileAt);
  const [outcome, tone] = importOutcome(result);
  return h(
    "div.stack",
    rehearsal && notice("info", null, "This was a dry run, and changed nothing."),
    tone === "bad" && notice("bad", null, `Nothing ${rehearsal ? "would be" : "was"} enrolled: ${outcome}.`),
    figures(
      [rehearsal ? "To enrol" : "Enrolled", whole(enrolled), subjects > 0 && `for ${counted(subjects, "subject")}`],
      ["Already there", whole(duplicates)],
      ["Skipped", whole(skipped)],
      ["Failed", whole(failures)],
    ),
    findings(result, remedy),
    failures && h("p.hint", "Mend them and import it all again: what is already there is not doubled."),
  );
}

/** Who would get which files, judged by their names alone. */
export function importPreview(preview) {
  const resemblances = preview.by_subject.some((subject) => subject.similar.length);
  return [
    notice("info", `This is for ${counted(preview.subjects, "subject")}`, "Nothing has been enrolled yet."),
    resemblances && notice("warn", null, "Some names are very like others. Each would be a subject of its own."),
    findings(preview, () => null, true),
  ];
}

function findings(result, remedy, isPreview = false) {
  const { failed = [], warnings = [], skipped_files: skipped = [], by_subject: subjects = [], roster } = result;
  const file = (entry) =>
    h(
      "li",
      h("div", named(entry.path), h("p.hint", entry.code === "several_faces" ? SEVERAL_FACES : entry.detail)),
      remedy(entry),
    );
  const resembling = subjects.toSorted((a, b) => Boolean(b.similar?.length) - Boolean(a.similar?.length));
  return [
    section("Failed", failed, result.failed_count, file, true),
    section("Warnings", warnings, result.warning_count, file, true),
    section(isPreview ? "Who gets what" : "Who got what", resembling, result.subjects, share, isPreview || undefined),
    section("Skipped", skipped, result.skipped, file),
    roster && rosterFindings(roster),
  ];
}

function share({ name, sample_count: count, files, exists, similar }) {
  const paths = files?.length && h("p.hint", named(files.join(", ") + (count > files.length ? ", …" : "")));
  const near = similar?.length && h("p.hint.complaint", "Did you mean ", named(similar.join(" or ")), "?");
  return h("li", h("div", named(name), paths, near), exists === false && badge("new", "good"), badge(whole(count)));
}

function rosterFindings(roster) {
  const { rows, created, updated, unchanged } = roster;
  const entry = (text) => h("li", named(text));
  const list = (title, name) => section(title, roster[name] ?? [], roster[`${name}_count`], entry);
  return [
    h("h3", `The roster has ${counted(rows, "row")}`),
    figures(["New", whole(created)], ["Updated", whole(updated)], ["Unchanged", whole(unchanged)]),
    list("Rows with no picture", "without_picture"),
    list("Pictures with no row", "without_row"),
    list("No longer on the roster, and not deleted", "absent"),
  ];
}

function section(title, entries, count = entries.length, row, open = entries.length <= OPEN_UP_TO) {
  if (!entries.length) return null;
  const element = disclosure(
    `${title} (${whole(count)})`,
    h("ul.files", { tabIndex: 0, ariaLabel: title }, entries.map(row)),
    count > entries.length && h("p.hint", `These are the first ${whole(entries.length)}.`),
  );
  element.open = open;
  return element;
}

function faceChooser(page, { path, subject, boxes, sample_id: enrolledId }, fileAt) {
  const slot = h("span");
  const enroll = async (file) =>
    (await enrollChosenFace(page, { subject, file, boxes, enrolledId })) && fill(slot, badge("enrolled", "good"));
  const find = picker("Open this picture…", ([{ file }]) => enroll(file), { accept: PICTURES });
  const choose = async () => {
    const file = await fileAt(path);
    return file ? enroll(file) : fill(slot, find);
  };
  return fill(slot, button("Choose the face", choose, { look: "plain.small" }));
}

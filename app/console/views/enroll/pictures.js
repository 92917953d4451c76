// Enrolling one subject's pictures. Each has its own request, so that a bad one stops no other and has its own reason.

import { warningsOf } from "../../server/words.js";
import { button } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { progressBar } from "../../ui/progress.js";
import { badge, notice } from "../../ui/states.js";
import { placeholder, thumbnail } from "../../ui/thumbnail.js";
import { soughtIn } from "../kinds.js";
import { readSubject } from "../subjects/changes.js";
import { enrollChosenFace, enrollPicture, mayChoose } from "./choosing.js";
import { followErasures } from "./reports.js";

/** `files` may arrive over time. Resolves with how many the subject now has of them. */
export async function enrollPictures(page, body, { subject, files, total }) {
  let cancelled = false;
  let sent = 0;
  const counts = { enrolled: 0, duplicate: 0 };
  const progress = progressBar("Enrolling", () => (cancelled = true));
  const headline = h("div", { role: "status" });
  const list = h("ul.files", { tabIndex: 0, ariaLabel: "Pictures" });
  fill(body, progress.element, headline, list);
  const summarise = () => progress.element.parentNode || fill(headline, summary(counts, sent, total));

  followErasures(body, async () => {
    const rows = [...list.children].map((row) => [row, row.dataset.sample]);
    const now = await readSubject(page, subject);
    const kept = new Set(now?.samples.map(({ id }) => id));
    for (const [row, id] of rows) {
      if (id && id === row.dataset.sample && !kept.has(id))
        fill(row, h("p.muted", "A sample that has since been erased"));
    }
    return Boolean(now);
  });

  function showEnrolled(row, file, sample) {
    row.dataset.sample = sample.id;
    const chooseAgain = async () => {
      const chosen = await enrollChosenFace(page, { subject, file, boxes: sample.boxes, enrolledId: sample.id });
      if (chosen) showEnrolled(row, file, chosen);
    };
    fill(row, enrolledRow(page.gallery, sample, mayChoose(page, sample.boxes, sample.id) && chooseAgain));
  }

  async function attempt(row, file, boxes) {
    try {
      const sample = await (boxes
        ? enrollChosenFace(page, { subject, file, boxes })
        : enrollPicture(page.gallery, subject, file));
      if (!sample) return;
      counts[sample.status]++;
      showEnrolled(row, file, sample);
    } catch (problem) {
      fill(
        row,
        failedRow(page.gallery, file, problem, () => attempt(row, file, problem.boxes ?? boxes).then(summarise)),
      );
      if (problem.status === 401) cancelled = true;
      list.prepend(row);
    }
  }

  for await (const file of files) {
    if (cancelled) break;
    const row = h("li");
    await attempt(row, file);
    if (!row.parentNode) list.append(row);
    progress.show(++sent / total, `Enrolling… ${sent} of ${total}`);
  }
  progress.element.remove();
  summarise();
  return counts.enrolled + counts.duplicate;
}

function summary({ enrolled, duplicate }, sent, total) {
  const failed = sent - enrolled - duplicate;
  const parts = [
    enrolled && `Enrolled ${counted(enrolled, "picture")}.`,
    duplicate && `Already there: ${duplicate}.`,
    failed && `Not enrolled: ${failed}, as explained below.`,
    sent < total && `Stopped before the other ${total - sent}.`,
  ];
  const tone = failed === total ? "bad" : failed || sent < total ? "warn" : "good";
  return notice(tone, null, parts.filter(Boolean).join(" "));
}

function enrolledRow(gallery, sample, chooseAgain) {
  const { id, filename, status } = sample;
  const warnings = warningsOf(sample);
  const state = status === "duplicate" ? badge("already there") : badge("enrolled", warnings.length ? "warn" : "good");
  return [
    thumbnail(gallery, id),
    h(
      "div",
      named(filename),
      warnings.map((warning) => h("p.hint", warning)),
    ),
    state,
    chooseAgain && button(`Change the ${soughtIn(gallery)}`, chooseAgain, { look: "plain.small" }),
  ];
}

function failedRow(gallery, file, problem, retry) {
  const reason = problem.message.replace(`${file.name}: `, "");
  const passing = problem.code === "unreachable" || problem.status >= 500;
  const remedy = (problem.boxes && `Choose the ${soughtIn(gallery)}`) || (passing && "Try again");
  return [
    placeholder(problem.boxes ? "people" : "alert"),
    h("div", named(file.name), h("p.hint", reason)),
    remedy ? button(remedy, retry, { look: "plain.small" }) : badge("failed", "bad"),
  ];
}

// Enrolling one subject's pictures. Each has its own request, so that a bad one stops no other and has its own reason.

import { boxedPicture } from "../../capture/boxes.js";
import { formData, path, post } from "../../server/api.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { progressBar } from "../../ui/progress.js";
import { badge, notice } from "../../ui/states.js";
import { placeholder, thumbnail } from "../../ui/thumbnail.js";

// The server's own words for these speak to programmers.
const ADVICE = {
  several_faces: "There are several faces. Choose which one to enrol.",
  no_face_found:
    "No face was found. Face the camera in even light. Faces already cut out need a gallery of cropped faces.",
};

export async function enrolPicture(gallery, subject, file, box) {
  const body = formData({ subject, files: file, box: box?.join(",") });
  return (await post(path`galleries/${gallery.name}/enroll`, { body })).samples[0];
}

/** `files` may arrive over time. Resolves with how many the subject now has of them. */
export async function enrolPictures(page, body, { subject, files, total }) {
  let cancelled = false;
  let sent = 0;
  const counts = { enrolled: 0, duplicate: 0 };
  const progress = progressBar("Enrolling", () => (cancelled = true));
  const headline = h("div", { role: "status" });
  const list = h("ul.files");
  fill(body, progress.element, headline, list);
  const summarise = () => progress.element.parentNode || fill(headline, summary(counts, sent, total));

  async function attempt(row, file, box) {
    try {
      const sample = await enrolPicture(page.gallery, subject, file, box);
      counts[sample.status]++;
      fill(row, enrolledRow(page.gallery, sample));
    } catch (problem) {
      const retry = async () => {
        const chosen = problem.boxes ? await chooseFace(file, subject, problem.boxes) : box;
        if (problem.boxes && !chosen) return;
        await attempt(row, file, chosen);
        summarise();
        await page.refresh();
      };
      fill(row, failedRow(file, problem, retry));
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
  return notice(failed || sent < total ? "warn" : "good", null, parts.filter(Boolean).join(" "));
}

function enrolledRow(gallery, { id, filename, status, warnings }) {
  const state = status === "duplicate" ? badge("already there") : badge("enrolled", warnings.length ? "warn" : "good");
  return [
    thumbnail(gallery, id),
    h(
      "div",
      named(filename),
      warnings.map((warning) => h("p.hint", warning)),
    ),
    state,
  ];
}

function failedRow(file, problem, retry) {
  const reason = ADVICE[problem.code] ?? problem.message.replace(`${file.name}: `, "");
  const passing = problem.code === "unreachable" || problem.status >= 500;
  const remedy = (problem.boxes && "Choose the face") || (passing && "Try again");
  return [
    placeholder(problem.boxes ? "people" : "alert"),
    h("div", named(file.name), h("p.hint", reason)),
    remedy ? button(remedy, retry, { look: "plain.small" }) : badge("failed", "bad"),
  ];
}

async function chooseFace(file, subject, boxes) {
  const picture = await boxedPicture(file);
  const build = (close) => {
    const fromLeft = boxes.toSorted((a, b) => a[0] - b[0]);
    picture.mark(fromLeft.map((box, place) => ({ box, label: `Face ${place + 1}`, choose: () => close(box) })));
    return [picture.element, h("p.hint", "Press a box. Only that face is kept.")];
  };
  return openDialog(["Which face is ", named(subject), "?"], build, "broad");
}

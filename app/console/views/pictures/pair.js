// Whether two pictures show one person.

import { numbered } from "../../capture/boxes.js";
import { ask, formData } from "../../server/api.js";
import { field, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { score } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { verdict } from "../../ui/states.js";
import { KINDS } from "../kinds.js";
import { missingNetworks } from "../networks.js";
import { answerSlot, pictureSlot } from "./slot.js";

const COMPARABLE = ["face", "face_crop", "hand", "knuckle"];

export function pairCard({ workspace, signal }) {
  const kind = select(
    "kind",
    COMPARABLE.map((value) => [value, KINDS[value].title]),
    { onchange: () => compare() },
  );
  const slots = ["Choose the first", "Choose the second"].map((label) => pictureSlot(label, compare));
  const answer = answerSlot(signal);

  /** `chosen` has a box for each picture whose face the user has picked. */
  function compare(chosen = []) {
    if (!slots.every((slot) => slot.file)) return;
    answer.show(async (signal) => {
      if (!chosen.length) for (const slot of slots) slot.picture.mark([]);
      const faces = ["face", "hand"].includes(kind.value)
        ? await Promise.all(slots.map((slot) => facesIn(slot.file, kind.value, signal)))
        : [[], []];
      const offer = (compared) =>
        slots.forEach((slot, place) => {
          const choose = (box) => compare([0, 1].map((side) => (side === place ? box : chosen[side])));
          slot.picture.mark(marksOf(faces[place], compared[place], choose));
        });
      offer(chosen); // Another face can be chosen even if this one cannot be judged.
      const body = formData({ files: slots.map((slot) => slot.file) });
      const query = { kind: kind.value, first_box: chosen[0], second_box: chosen[1] };
      const found = await ask("compare", { query, body, signal });
      offer(found.boxes);
      const others =
        faces.some((boxes) => boxes.length > 1) &&
        h("p.hint", "This is about the face that is marked. Press another to compare that one.");
      const line = `Score ${score(found.score)} · threshold ${score(found.threshold)}`;
      if (found.match) return [verdict("good", "check", "A match", line), others];
      const lacking = kind.value === "face" && missingNetworks(workspace.networks, ["encoder"]);
      return [verdict("warn", "question", "No match", line), others, lacking];
    });
  }

  const both = h(
    "div.side-by-side",
    slots.map((slot) => slot.element),
  );
  return card("Compare two pictures", field("What do they show?", kind), both, answer.element);
}

async function facesIn(file, kind, signal) {
  const { results } = await ask("detect", { query: { kind }, body: formData({ files: file }), signal });
  return results.map((result) => result.box).filter(Boolean);
}

function marksOf(boxes, compared, choose) {
  const distance = (box) => Math.hypot(box[0] - compared[0], box[1] - compared[1]);
  const nearest = compared && boxes.toSorted((a, b) => distance(a) - distance(b))[0];
  return numbered(boxes.map((box) => ({ box }))).map(({ box, short }) => ({
    box,
    short,
    label: box === nearest ? "Compared" : `Face ${short}`,
    tone: box === nearest ? "good" : "neutral",
    chosen: String(box === nearest),
    choose: boxes.length > 1 && (() => choose(box)),
  }));
}

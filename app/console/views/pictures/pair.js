// Whether two pictures show one person.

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
    { onchange: compare },
  );
  const slots = ["Choose the first", "Choose the second"].map((label) => pictureSlot(label, compare));
  const answer = answerSlot(signal);

  function compare() {
    if (!slots.every((slot) => slot.file)) return;
    for (const slot of slots) slot.picture.mark([]);
    answer.show(async (signal) => {
      const body = formData({ files: slots.map((slot) => slot.file) });
      const found = await ask("compare", { query: { kind: kind.value }, body, signal });
      found.boxes?.forEach((box, place) => box && slots[place].picture.mark([{ box, label: "Compared" }]));
      const line = `Score ${score(found.score)} · threshold ${score(found.threshold)}`;
      if (found.match) return verdict("good", "check", "A match", line);
      const lacking = kind.value === "face" && missingNetworks(workspace.networks, ["encoder"]);
      return [verdict("warn", "question", "No match", line), lacking];
    });
  }

  const both = h(
    "div.side-by-side",
    slots.map((slot) => slot.element),
  );
  return card("Compare two pictures", field("What do they show?", kind), both, answer.element);
}

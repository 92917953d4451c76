// Asking before two subjects are merged, and which of their details stay where they differ.

import { choices } from "../../ui/controls.js";
import { confirmDanger } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { called } from "../people/names.js";
import { asText, isBlank } from "./metadata.js";

/** `change(json)` sends the merge, and `pictures(samples)` shows some. Resolves with whether it was done. */
export function confirmMerge(subject, owner, change, pictures) {
  const differ = (ours, theirs) => !isBlank(ours) && !isBlank(theirs) && asText(ours) !== asText(theirs);
  const disputed = Object.keys(subject.metadata).filter(
    (name) => Object.hasOwn(owner.metadata, name) && differ(subject.metadata[name], owner.metadata[name]),
  );
  const question = (control, legend, valueOf) => {
    const option = (who, value) => ({ value, title: named(asText(valueOf(who))), line: ["From ", named(who.name)] });
    return choices(control, legend, [option(owner, "owner"), option(subject, "merged")], "owner");
  };
  const questions = [
    differ(subject.display_name, owner.display_name) && question("shown", "Display name", (who) => who.display_name),
    ...disputed.map((name, place) => question(`field${place}`, named(name), (who) => who.metadata[name])),
  ].filter(Boolean);
  const submit = (data) =>
    change({
      name: owner.name,
      merge: true,
      prefer: disputed.filter((_, place) => data.get(`field${place}`) === "merged"),
      display_name: data.get("shown") === "merged" ? subject.display_name : undefined,
    });
  const given = [counted(subject.samples.length, "sample"), " of ", named(subject.name), " to ", named(owner.name)];
  const lastDays = subject.expires !== owner.expires && subject.expires && subject.samples.length;
  return confirmDanger(
    { title: ["Merge into ", called(owner), "?"], verb: "Merge", submit },
    [subject, owner].map((who) => h("div", h("h3", called(who)), pictures(who.samples))),
    h("p", "That name is taken. Merging gives the ", given, ", and cannot be undone."),
    lastDays &&
      h("p", `The earlier last day holds for both: ${[subject.expires, owner.expires].filter(Boolean).sort()[0]}.`),
    questions.length && [h("p", "These details differ. The one that you do not choose is lost."), questions],
  );
}

// A field for a subject's name. It suggests the gallery's names, and asks before a near miss makes a second person.

import { get, path, pause, refusal } from "../../server/api.js";
import { actions, button, field, input } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { abandoned } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { called, subjectsLike } from "../people/names.js";

const SUGGESTIONS = 8;
export const TYPING_MS = 150;
export const LONGEST_NAME = 200;

/** `renamed` is a subject whom the name is for, and so no near miss. */
export function subjectNameField(page, label, value, { renamed, required = true } = {}) {
  const address = path`galleries/${page.gallery.name}/subjects`;
  const suggestions = h("datalist", { id: `names-${crypto.getRandomValues(new Uint32Array(1))}` });
  const control = input("subject", { required, maxLength: LONGEST_NAME, value: value ?? "" });
  const complaint = h("p.hint.complaint.slot", { role: "alert" });
  const whom = h("small.whom");
  const typed = () => control.value.trim().normalize("NFC");
  const matches = async (signal) =>
    (await get(address, { query: { search: typed(), limit: SUGGESTIONS }, signal })).items;
  let asking;

  function check() {
    const fault = control.value && faultOf(typed());
    control.setCustomValidity(fault);
    fill(complaint, fault);
    identify();
  }

  /** A staff number does not show that it is the wrong one, and its display name does. */
  async function identify() {
    const name = typed();
    fill(whom);
    await pause(TYPING_MS);
    if (!name || name !== typed()) return;
    const subject = (await subjectsLike(page.gallery, name)).find((one) => one.name === name);
    if (subject?.display_name && name === typed()) fill(whom, named(subject.display_name));
  }

  async function suggest() {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    await pause(TYPING_MS, signal);
    const option = ({ name, display_name: shown }) => h("option", { value: name }, shown);
    fill(suggestions, (await matches(signal)).map(option));
  }

  function set(name) {
    control.value = name;
    check();
  }

  control.setAttribute("list", suggestions.id);
  control.addEventListener("input", check);
  control.addEventListener("input", suggest);
  control.addEventListener("blur", () => fill(suggestions));
  identify();
  return {
    element: h("div.name-field", field(label, control), whom, complaint, suggestions),
    typed,
    set,
    /** The name that is meant. A faulty one stays in the field to be mended, and abandons the caller's action. */
    async confirmed() {
      if (!control.reportValidity()) throw abandoned();
      const name = typed();
      const items = await subjectsLike(page.gallery, name);
      const near = items.filter((subject) => subject.name !== renamed).slice(0, SUGGESTIONS);
      if (!near.length || items.some((subject) => subject.name === name)) return name;
      const meant = await didYouMean(page.gallery, name, near);
      if (!meant) throw abandoned();
      set(meant);
      return meant;
    },
    /** For a filter: the name of the one subject whom the typed words fit, or undefined where nothing is typed. */
    async sought() {
      const words = typed();
      if (!words) return;
      const alike = await subjectsLike(page.gallery, words);
      const found = alike.length ? alike : await matches();
      if (found.some(({ name }) => name === words)) return words;
      if (found.length === 1) return found[0].name;
      if (found.length) throw refusal("Several subjects match", "Type more of the name, or choose a suggestion.");
      throw refusal("Nobody matches", `No name or detail holds “${words}”.`);
    },
  };
}

function faultOf(name) {
  if (name.includes("/")) return "A name cannot hold a slash (/). Use a hyphen instead.";
  return ["", ".", ".."].includes(name) ? "Give a name with a letter or a digit in it." : "";
}

function didYouMean(gallery, name, near) {
  const title = near.length > 1 ? "Did you mean one of these?" : ["Did you mean ", called(near[0]), "?"];
  return openDialog(title, (close) => {
    const offer = (subject) =>
      h(
        "li",
        thumbnail(gallery, subject.first_sample_id),
        h("div", called(subject), h("p.hint", counted(subject.sample_count, "sample"))),
        button("Yes", () => close(subject.name), { look: "primary", ariaLabel: `Yes, ${subject.name}` }),
      );
    return [
      h("p", "You typed “", h("bdi.name.verbatim", name), "”, and the gallery has a name very like it."),
      h("ul.files", near.map(offer)),
      actions(button("No, somebody else", () => close(name))),
    ];
  });
}

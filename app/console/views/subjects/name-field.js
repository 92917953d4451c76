// A field for a subject's name. It suggests the gallery's names, and asks before a near miss makes a second person.

import { get, path, pause } from "../../server/api.js";
import { actions, button, field, input } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { abandoned } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";

const SUGGESTIONS = 8;
export const TYPING_MS = 150;
export const LONGEST_NAME = 200;

/** `renamed` is a subject whom the name is for, and so no near miss. */
export function subjectNameField(page, label, value, { renamed } = {}) {
  const address = path`galleries/${page.gallery.name}/subjects`;
  const suggestions = h("datalist", { id: `names-${crypto.getRandomValues(new Uint32Array(1))}` });
  const control = input("subject", { required: true, maxLength: LONGEST_NAME, value: value ?? "" });
  const complaint = h("p.hint.complaint.slot", { role: "alert" });
  const typed = () => control.value.trim().normalize("NFC");
  let asking;

  function check() {
    const fault = control.value && faultOf(typed());
    control.setCustomValidity(fault);
    fill(complaint, fault);
  }

  async function suggest() {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    await pause(TYPING_MS, signal);
    const found = await get(address, { query: { search: typed(), limit: SUGGESTIONS }, signal });
    fill(
      suggestions,
      found.items.map(({ name, display_name: shown }) => h("option", { value: name }, shown)),
    );
  }

  function set(name) {
    control.value = name;
    check();
  }

  control.setAttribute("list", suggestions.id);
  control.addEventListener("input", check);
  control.addEventListener("input", suggest);
  control.addEventListener("blur", () => fill(suggestions));
  return {
    element: h("div", field(label, control), complaint, suggestions),
    typed,
    set,
    /** The name that is meant. A faulty one stays in the field to be mended, and abandons the caller's action. */
    async confirmed() {
      if (!control.reportValidity()) throw abandoned();
      const name = typed();
      const { items } = await get(address, { query: { like: name, limit: SUGGESTIONS } });
      const near = items.filter((subject) => subject.name !== renamed);
      if (!near.length || items.some((subject) => subject.name === name)) return name;
      const meant = await didYouMean(page.gallery, name, near);
      if (!meant) throw abandoned();
      set(meant);
      return meant;
    },
  };
}

function faultOf(name) {
  if (name.includes("/")) return "A name cannot hold a slash (/). Use a hyphen instead.";
  return ["", ".", ".."].includes(name) ? "Give a name with a letter or a digit in it." : "";
}

const called = ({ name, display_name: shown }) => (shown ? `${shown} (${name})` : name);

function didYouMean(gallery, name, near) {
  const title = near.length > 1 ? "Did you mean one of these?" : ["Did you mean ", named(called(near[0])), "?"];
  return openDialog(title, (close) => {
    const offer = (subject) =>
      h(
        "li",
        thumbnail(gallery, subject.first_sample_id),
        h("div", named(called(subject)), h("p.hint", counted(subject.sample_count, "sample"))),
        button("Yes", () => close(subject.name), { look: "primary", ariaLabel: `Yes, ${subject.name}` }),
      );
    return [
      h("p", "You typed “", h("bdi.name.verbatim", name), "”, and the gallery has a name very like it."),
      h("ul.files", near.map(offer)),
      actions(button("No, somebody else", () => close(name))),
    ];
  });
}

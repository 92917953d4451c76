// Making a gallery.

import { galleryLink, go } from "../routes.js";
import { post } from "../server/api.js";
import { choices, field, input } from "../ui/controls.js";
import { askDialog } from "../ui/dialog.js";
import { KINDS } from "./kinds.js";

const NAME_RULE = "Up to 64 letters, digits, - and _, with no spaces or accents.";

export function galleryNameField(label) {
  const rules = { required: true, pattern: "[A-Za-z0-9_\\-]{1,64}", title: NAME_RULE, autocapitalize: "none" };
  return field(label, input("name", { ...rules, placeholder: "staff" }), NAME_RULE);
}

export function galleryFields() {
  const kinds = Object.entries(KINDS).map(([value, kind]) => ({ value, symbol: value, ...kind }));
  return [galleryNameField("Gallery name"), choices("kind", "What will it hold?", kinds, "face")];
}

export async function makeGallery(data) {
  const gallery = await post("galleries", { json: Object.fromEntries(data) });
  go(galleryLink(gallery.name, "enroll"));
}

export function newGallery() {
  askDialog({ title: "New gallery", verb: "Make the gallery", submit: makeGallery }, galleryFields());
}

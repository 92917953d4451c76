// The first page: the galleries, or how to begin.

import { galleryLink, go } from "../routes.js";
import { actions, button, form, submitButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { card, pageHeader } from "../ui/layout.js";
import { badge, emptyState } from "../ui/states.js";
import { steps } from "./guide.js";
import { KINDS } from "./kinds.js";
import { missingNetworks, networksCard } from "./networks.js";
import { galleryFields, galleryNameField, makeGallery, newGallery } from "./new-gallery.js";

export async function galleriesPage({ workspace, signal }) {
  await workspace.refresh();
  const element = h("div.stack.roomy");
  workspace.watch(
    () => workspace.galleries,
    () => fill(element, overview(workspace)),
    signal,
  );
  return [missingNetworks(workspace.networks), element, networksCard(workspace.networks)];
}

function overview(workspace) {
  const { galleries } = workspace;
  if (!workspace.may("enroll")) return recognizeOnly(workspace);
  if (!galleries.length && workspace.may("admin")) return welcome();
  const add = workspace.may("admin") && button("New gallery", newGallery, { look: "primary", symbol: "plus" });
  return [
    pageHeader("Galleries", "Each holds a set of subjects, and the model that tells them apart.", add),
    galleries.length
      ? h("div.gallery-cards", galleries.map(galleryCard))
      : emptyState("grid", "This key reaches no gallery yet", "Only an admin can make one. Ask yours."),
  ];
}

export function modelBadge({ model }) {
  return model !== null && badge(`Model ${model}`, "good");
}

function galleryCard(gallery) {
  const { name, kind, subjects, samples } = gallery;
  return h(
    "a.card.gallery-card",
    { href: galleryLink(name) },
    h("div.spread", h("span.emblem", icon(kind ?? "face")), kind && modelBadge(gallery)),
    h("div", h("h2", name), h("p.muted", kind ? KINDS[kind].title : "Try a picture or the webcam")),
    kind && h("p.hint", `${counted(subjects, "subject")} · ${counted(samples, "sample")}`),
  );
}

function welcome() {
  const first = form(makeGallery, galleryFields(), actions(submitButton("Make the gallery")));
  return h(
    "div.stack.welcome",
    pageHeader("Welcome to nearspan", "Three short steps lead to a recognised face of your own."),
    steps(0),
    card("Make your first gallery", first),
  );
}

function recognizeOnly({ key, galleries }) {
  const open = (data) => go(galleryLink(data.get("name")));
  return [
    pageHeader("Galleries", "This is a recognize key: it can try pictures, but not browse, enrol or train."),
    key.galleries
      ? h("div.gallery-cards", galleries.map(galleryCard))
      : h(
          "div.welcome",
          card("Which gallery?", form(open, galleryNameField("Gallery name"), actions(submitButton("Open")))),
        ),
  ];
}

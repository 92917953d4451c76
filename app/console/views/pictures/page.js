// Pictures without a gallery: comparing two, and finding or embedding the faces in one. Nothing is stored.

import { h } from "../../ui/dom.js";
import { pageHeader } from "../../ui/layout.js";
import { facesCard } from "./faces.js";
import { pairCard } from "./pair.js";

export function picturesPage(page) {
  return [
    pageHeader("Without a gallery", "Compare two pictures, or find the faces in one. Nothing is stored."),
    h("div.columns", pairCard(page), facesCard(page)),
  ];
}

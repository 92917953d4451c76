// Headings, cards, figures and tables.

import { h } from "./dom.js";

export function pageHeader(title, line, ...buttons) {
  return h("header.page-header", h("h1", title), h("p.muted", line), h("div.actions", buttons));
}

export function card(title, ...children) {
  return h("section.card.stack", typeof title === "string" ? h("h2", title) : title, children);
}

export function cardHeader(title, ...extras) {
  return h("header.card-header", h("h2", title), h("div.actions", extras));
}

/** Large numbers, each [label, value, explanation]. */
export function figures(...entries) {
  const figure = ([label, value, line]) => h("div", h("dt", label), h("dd", h("b", value), line && h("small", line)));
  return h("dl.figures", entries.filter(Boolean).map(figure));
}

/** On a phone each row becomes a block, and its cells are labelled by their headings. */
export function table(headings, rows) {
  const header = headings.map((heading) => h("th", { scope: "col" }, heading || h("span.unseen", "Actions")));
  return h(
    "table",
    h("thead", h("tr", header)),
    h(
      "tbody",
      rows.map((cells) => tableRow(headings, cells)),
    ),
  );
}

export function tableRow(headings, cells) {
  return h(
    "tr",
    cells.map((cell, column) => h("td", { "data-label": headings[column] }, cell)),
  );
}

/** Names and their values, each [name, value]. */
export function pairs(entries) {
  return h(
    "dl.pairs",
    entries.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

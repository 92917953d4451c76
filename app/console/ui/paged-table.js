// A table of a paged list, which grows on request.

import { get } from "../server/api.js";
import { actions, button } from "./controls.js";
import { h } from "./dom.js";
import { table } from "./layout.js";

const PAGE = 50;

/** `row(item)` gives an item's cells. Resolves with `empty` if the list has nothing. */
export async function pagedTable({ address, query, signal, headings, row, empty }) {
  const element = table(headings, []);
  const more = actions(button("Show more", extend));
  let cursor;

  async function extend() {
    const page = await get(address, { query: { ...query, limit: PAGE, cursor }, signal });
    element.tBodies[0].append(...table(headings, page.items.map(row)).tBodies[0].rows);
    cursor = page.next;
    more.hidden = !cursor;
  }

  await extend();
  return element.tBodies[0].rows.length ? h("section.card.stack", element, more) : empty;
}

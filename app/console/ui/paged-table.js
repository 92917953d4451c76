// A table of a paged list. It follows the server, and grows on request.

import { getFirst } from "../server/api.js";
import { Live } from "../server/live.js";
import { actions, button } from "./controls.js";
import { fillList, h } from "./dom.js";
import { table, tableRow } from "./layout.js";

const PAGE = 50;

/** `row(item)` gives an item's cells, and is asked again when `signature(item)` changes. `empty` stands in for no items. */
export async function pagedTable({ address, query, signal, headings, row, signature, empty }) {
  let wanted = PAGE;
  const list = await Live.of(() => getFirst(wanted, address, { query, signal }), signal);
  const grid = table(headings, []);
  const extend = () => {
    wanted += PAGE;
    return list.refresh();
  };
  const showMore = actions(button("Show more", extend));
  const filled = h("section.card.stack", grid, showMore);
  list.watch(({ items, more }) => {
    fillList(grid.tBodies[0], items, (item) => tableRow(headings, row(item)), signature);
    showMore.hidden = !more;
    filled.hidden = !items.length;
    empty.hidden = !filled.hidden;
  });
  return h("div", filled, empty);
}

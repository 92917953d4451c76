// A table of a paged list. It follows the server, and grows on request.

import { getFirst } from "../server/api.js";
import { Live } from "../server/live.js";
import { actions, button } from "./controls.js";
import { fillList, h } from "./dom.js";
import { table, tableRow } from "./layout.js";

const PAGE = 50;

/**
 * `row(item)` gives an item's cells, and is asked again when `signature(item)` changes. `empty` stands in for no items.
 * A list that the server does not page has `readAll()`, and grows without being read again.
 */
export async function pagedTable({ address, query, signal, readAll, version, headings, row, signature, empty }) {
  let wanted = PAGE;
  const read = async () => (readAll ? { items: await readAll() } : getFirst(wanted, address, { query, signal }));
  const list = await Live.of(read, signal, { version });
  const grid = table(headings, []);
  const extend = async () => {
    const shown = wanted;
    wanted *= 2;
    if (list.value.more) await list.refresh();
    render(list.value);
    grid.tBodies[0].rows[shown]?.querySelector("a, button")?.focus({ preventScroll: true });
  };
  const showMore = actions(button("Show more", extend));
  const filled = h("section.card.stack", grid, showMore);
  function render({ items, more }) {
    fillList(grid.tBodies[0], items.slice(0, wanted), (item) => tableRow(headings, row(item)), signature);
    showMore.hidden = !more && items.length <= wanted;
    filled.hidden = !items.length;
    empty.hidden = !filled.hidden;
  }
  list.watch(render);
  return h("div", filled, empty);
}

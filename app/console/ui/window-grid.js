// A grid of any length that keeps only the rows near the window in the document.

import { fillList, h } from "./dom.js";

const SPARE_ROWS = 2;

/**
 * `itemAt(index)` is an item, or undefined while it is unknown, and `tile(item)` makes its element. `onReach(count)` asks
 * for that many items. The style sheet decides the columns, the gap and the height of a row.
 */
export function windowGrid({ itemAt, tile, onReach, signal }) {
  const rows = h("div.tiles");
  const element = h("div.window-grid", rows);
  let count = 0;
  let columns = 1;

  function render() {
    if (!element.isConnected) return;
    const style = getComputedStyle(rows);
    const pitch = parseFloat(style.gridAutoRows) + parseFloat(style.rowGap);
    columns = style.gridTemplateColumns.split(" ").length;
    element.style.height = `${Math.ceil(count / columns) * pitch}px`;
    const above = -element.getBoundingClientRect().top;
    const firstRow = Math.max(Math.floor(Math.min(above / pitch, count / columns)) - SPARE_ROWS, 0);
    const wanted = (Math.ceil((above + innerHeight) / pitch) + SPARE_ROWS) * columns;
    rows.style.paddingTop = `${firstRow * pitch}px`;
    place(firstRow * columns, Math.min(wanted, count));
    onReach(wanted);
  }

  function place(first, end) {
    const items = Array.from({ length: Math.max(end - first, 0) }, (_, step) => itemAt(first + step) ?? first + step);
    fillList(rows, items, (item) => (typeof item === "number" ? h("div.tile.unknown") : tile(item)));
  }

  rows.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    rows.children[[...rows.children].indexOf(event.target) + step]?.focus();
    render();
  });
  const resizing = new ResizeObserver(() => requestAnimationFrame(render));
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());
  for (const type of ["scroll", "resize"]) addEventListener(type, render, { signal, passive: true });

  return {
    element,
    /** Also call it when the items themselves have changed. */
    resize(newCount) {
      count = newCount;
      render();
    },
  };
}

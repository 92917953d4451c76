// A grid of any length that keeps only the rows near the window in the document.

import { h } from "./dom.js";

const SPARE_ROWS = 2;

/**
 * `tile(index)` makes an item's element, or returns null while it is unknown. `onReach(count)` asks for that many items.
 * The style sheet decides the columns, the gap and the height of a row.
 */
export function windowGrid({ tile, onReach, signal }) {
  const rows = h("div.tiles");
  const element = h("div.window-grid", rows);
  const shown = new Map();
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

  // Tiles that stay are not touched, so they keep their pictures and the focus.
  function place(first, end) {
    for (const [index, node] of shown) {
      if (index < first || index >= end || node.matches(".unknown")) {
        node.remove();
        shown.delete(index);
      }
    }
    for (let index = end - 1; index >= first; index--) {
      if (shown.has(index)) continue;
      shown.set(index, rows.insertBefore(tile(index) ?? h("div.tile.unknown"), shown.get(index + 1) ?? null));
    }
  }

  const focus = (index) => shown.get(index)?.focus();

  rows.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const [index] = [...shown].find(([, node]) => node === event.target);
    focus(index + step);
    render();
  });
  const resizing = new ResizeObserver(() => requestAnimationFrame(render));
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());
  for (const type of ["scroll", "resize"]) addEventListener(type, render, { signal, passive: true });

  return {
    element,
    focus,
    resize(newCount) {
      count = newCount;
      render();
    },
    /** The items themselves have changed. */
    redraw(newCount) {
      place(0, 0);
      this.resize(newCount);
    },
  };
}

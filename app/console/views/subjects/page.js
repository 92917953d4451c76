// The Subjects tab: everybody by their thumbnail, and a search.

import { galleryLink } from "../../routes.js";
import { pause } from "../../server/api.js";
import { button, input, linkButton } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted, whole } from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { emptyState, isAbort, problemNotice } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { windowGrid } from "../../ui/window-grid.js";
import { openSubject } from "./detail.js";
import { SubjectFeed } from "./feed.js";
import { LONGEST_NAME, TYPING_MS } from "./name-field.js";

export async function subjectsPage(page) {
  const search = input("search", {
    type: "search",
    maxLength: LONGEST_NAME,
    placeholder: "Search by name",
    ariaLabel: "Search by name",
  });
  const tally = h("p.muted", { role: "status" });
  const toolbar = h("div.toolbar", h("div.search", icon("search"), search), tally);
  const message = h("div.stack.slot");
  const grid = windowGrid({ tile, onReach, signal: page.signal });
  let feed;
  let asking;
  let reaching = false;

  function tile(index) {
    const subject = feed.items[index];
    if (!subject) return null;
    return h(
      "button.tile",
      { title: subject.name, onclick: () => open(index) },
      thumbnail(page.gallery, subject.first_sample_id),
      named(subject.name),
      h("small", counted(subject.sample_count, "sample")),
    );
  }

  async function open(index) {
    if (!(await openSubject(page, feed.items[index].name))) return;
    await load(feed.items.length);
    grid.focus(Math.min(index, feed.length - 1));
  }

  async function onReach(count) {
    if (reaching || !feed?.lacks(count) || feed.signal.aborted) return;
    reaching = true;
    await feed.reach(count).finally(() => (reaching = false));
    describe();
    grid.resize(feed.length);
  }

  /** The old tiles stay until the new ones have come. */
  async function load(count, delay = 0) {
    asking?.abort();
    asking = new AbortController();
    const next = new SubjectFeed(page.gallery, search.value.trim(), AbortSignal.any([asking.signal, page.signal]));
    if (delay) await pause(delay, next.signal);
    await next.reach(count);
    feed = next;
    describe();
    grid.redraw(feed.length);
  }

  function describe() {
    const found = `${whole(feed.length)}${feed.ended ? "" : "+"} found`;
    tally.textContent = feed.search ? found : counted(feed.length, "subject");
    toolbar.hidden = !feed.length && !feed.search;
    fill(message, !feed.length && (feed.search ? noMatch() : nobody(page.gallery)));
  }

  function noMatch() {
    const clear = () => {
      search.value = "";
      search.focus();
      return load(1);
    };
    const advice = ["No name holds “", named(feed.search), "”. Try fewer letters."];
    return emptyState("search", "Nobody matches", advice, button("Clear the search", clear));
  }

  search.addEventListener("input", () =>
    load(1, TYPING_MS).catch((error) => isAbort(error) || fill(message, problemNotice(error))),
  );
  await load(1);
  return [toolbar, message, grid.element];
}

function nobody({ name }) {
  const enrol = linkButton("Enrol the first", galleryLink(name, "enrol"), { symbol: "plus" });
  return emptyState("people", "No subjects yet", "Add them one at a time, or from a folder or an archive.", enrol);
}

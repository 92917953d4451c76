// The Subjects tab: everybody by their thumbnail, and a search.

import { galleryLink } from "../../routes.js";
import { pause } from "../../server/api.js";
import { Live } from "../../server/live.js";
import { button, input, linkButton } from "../../ui/controls.js";
import { fill, h, named } from "../../ui/dom.js";
import { counted, whole } from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { emptyState } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { windowGrid } from "../../ui/window-grid.js";
import { addSubject } from "./changes.js";
import { openSubject } from "./detail.js";
import { SubjectFeed } from "./feed.js";
import { LONGEST_NAME, TYPING_MS } from "./name-field.js";

export async function subjectsPage(page) {
  const search = input("search", {
    type: "search",
    maxLength: LONGEST_NAME,
    placeholder: "Search names and details",
    ariaLabel: "Search",
  });
  const tally = h("p.muted", { role: "status" });
  const add = button("New subject", () => addSubject(page), { symbol: "plus" });
  const message = h("div.stack.slot");
  let inView = 1;
  let reaching = false;

  /** The old tiles stay until the new ones have come. */
  async function read(signal) {
    const feed = new SubjectFeed(page.gallery, search.value.trim(), signal);
    await feed.reach(inView);
    return feed;
  }

  async function onReach(count) {
    inView = Math.max(count, 1);
    if (reaching || !subjects.value.lacks(count)) return;
    reaching = true;
    await subjects.value.reach(count).finally(() => (reaching = false));
    render(subjects.value);
  }

  function render(feed) {
    const found = `${whole(feed.length)}${feed.ended ? "" : "+"} found`;
    tally.textContent = feed.search ? found : counted(feed.length, "subject");
    fill(message, !feed.length && (feed.search ? noMatch(feed.search) : nobody(page.gallery)));
    grid.resize(feed.length);
  }

  function noMatch(words) {
    const clear = () => {
      search.value = "";
      search.focus();
      return subjects.refresh();
    };
    const advice = ["No name or detail holds “", named(words), "”. Try fewer letters."];
    return emptyState("search", "Nobody matches", advice, button("Clear the search", clear));
  }

  const version = () => `${page.gallery.revision} ${search.value.trim()}`;
  const subjects = await Live.of(read, page.signal, { version });
  const itemAt = (index) => subjects.value.items[index];
  const grid = windowGrid({ itemAt, tile: (subject) => tile(page, subject), onReach, signal: page.signal });
  subjects.watch(render);
  search.addEventListener("input", async () => {
    const typed = search.value;
    await pause(TYPING_MS, page.signal);
    if (search.value === typed) await subjects.refresh();
  });
  return [h("div.toolbar", h("div.search", icon("search"), search), tally, add), message, grid.element];
}

function tile(page, { name, display_name: shown, retired, first_sample_id: sample, sample_count: count }) {
  const state = retired ? "retired" : count ? counted(count, "sample") : "no samples";
  return h(
    "button.tile",
    { title: shown ?? name, onclick: () => openSubject(page, name) },
    thumbnail(page.gallery, sample),
    named(shown ?? name),
    shown && shown !== name && h("small", named(name)),
    h("small", state),
  );
}

function nobody({ name }) {
  const enroll = linkButton("Enrol the first", galleryLink(name, "enroll"), { symbol: "plus" });
  return emptyState("people", "No subjects yet", "Add them one at a time, or from a folder or an archive.", enroll);
}

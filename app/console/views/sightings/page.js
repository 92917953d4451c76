// The Sightings tab: attendance, who has just been seen, and the visitors.

import { actions, button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { emptyState, loadInto } from "../../ui/states.js";
import { attemptsCard } from "./attempts.js";
import { attendanceCard } from "./attendance.js";
import { sightingsTable } from "./list.js";
import { editSettings } from "./settings.js";
import { sourcesCard } from "./sources.js";
import { visitorsCard } from "./visitors.js";

export function sightingsPage(page) {
  const element = h("div.stack.roomy");
  let showing;
  page.watch(
    (gallery) => [gallery.keep_sightings_days, gallery.keep_unknown_faces],
    ([days, keepsFaces]) => {
      showing?.abort();
      showing = new AbortController();
      const signal = AbortSignal.any([showing.signal, page.signal]);
      loadInto(element, () => (days ? records(page, days, keepsFaces, signal) : switchedOff(page)), signal);
    },
  );
  const sources = h("div");
  loadInto(sources, () => sourcesCard(page, page.signal), page.signal);
  return h("div.stack", sources, element);
}

function switchedOff(page) {
  const admin = page.workspace.may("admin");
  const meaning = "They record who was seen, where and when, so they are kept only if an admin turns them on.";
  const turnOn = admin && button("Turn them on…", () => editSettings(page), { look: "primary" });
  return emptyState("eye", "Sightings are off", meaning, turnOn);
}

async function records(page, days, keepsFaces, signal) {
  const [visitors, latest] = await Promise.all([keepsFaces && visitorsCard(page, signal), latestCard(page, signal)]);
  const attempts = page.workspace.may("admin") && (await attemptsCard(page, signal));
  const kept = `Kept for ${counted(days, "day")}, ${keepsFaces ? "with" : "without"} unknown faces.`;
  const settings = page.workspace.may("admin") && button("Settings", () => editSettings(page), { symbol: "sliders" });
  return [
    h("div.spread", h("p.muted", kept), settings),
    actions([latest, visitors, attempts].filter(Boolean).map(shortcut)),
    attendanceCard(page, signal),
    latest,
    visitors,
    attempts,
  ];
}

/** On a phone, each card is many screens long. */
function shortcut(target) {
  const heading = target.querySelector("h2");
  heading.tabIndex = -1;
  const jump = () => {
    target.scrollIntoView();
    heading.focus();
  };
  return button(`Go to “${heading.textContent}”`, jump, { look: "plain.small" });
}

async function latestCard(page, signal) {
  const how = [
    "Point a camera at this gallery with ",
    h("code", `nearspan watch ${page.gallery.name} CAMERA`),
    ", or start the webcam on the Try tab and tick “Record”.",
  ];
  const empty = emptyState("eye", "Nobody has been seen yet", how);
  return card("Latest", await sightingsTable(page, signal, empty));
}

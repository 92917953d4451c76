// The Sightings tab: who has just been seen, the day's attendance, and the visitors.

import { path } from "../../server/api.js";
import { button } from "../../ui/controls.js";
import { h, named } from "../../ui/dom.js";
import { counted, moment, score, shortId } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { pagedTable } from "../../ui/paged-table.js";
import { emptyState, loadInto } from "../../ui/states.js";
import { attemptsCard } from "./attempts.js";
import { attendanceCard } from "./attendance.js";
import { editSettings } from "./settings.js";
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
  return element;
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
    visitors,
    h("div.columns", latest, attendanceCard(page, signal)),
    attempts,
  ];
}

async function latestCard({ gallery }, signal) {
  const row = (sighting) => [
    who(sighting),
    named(sighting.source),
    moment(sighting.last_seen),
    sighting.subject === null || sighting.score === null ? "–" : score(sighting.score),
  ];
  const how = [
    "Point a camera at this gallery with ",
    h("code", `nearspan watch ${gallery.name} CAMERA`),
    ", or start the webcam on the Try tab and tick “Record”.",
  ];
  const address = path`galleries/${gallery.name}/sightings`;
  const empty = emptyState("eye", "Nobody has been seen yet", how);
  return card("Latest", await pagedTable({ address, signal, headings: ["Who", "Where", "When", "Score"], row, empty }));
}

function who({ subject, visitor }) {
  if (subject !== null) return h("strong", named(subject));
  return h("span.muted", visitor ? `Visitor ${shortId(visitor)}` : "Unknown");
}

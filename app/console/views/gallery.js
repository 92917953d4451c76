// One gallery: its heading and tabs, around the tab's own page.

import { galleryLink, HOME, reload } from "../routes.js";
import { isUnfinished, recentJobs } from "../server/jobs.js";
import { watchPart } from "../server/live.js";
import { linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pageHeader } from "../ui/layout.js";
import { badge, emptyState, loadInto } from "../ui/states.js";
import { comparePage } from "./compare/page.js";
import { enrollPage } from "./enroll/page.js";
import { modelBadge } from "./galleries.js";
import { guide } from "./guide.js";
import { activityOf, jobsPage } from "./jobs.js";
import { KINDS } from "./kinds.js";
import { KIOSK_KINDS, kioskPage } from "./kiosk.js";
import { managePage } from "./manage.js";
import { modelsPage } from "./models/page.js";
import { sightingsPage } from "./sightings/page.js";
import { subjectsPage } from "./subjects/page.js";
import { tryPage } from "./try/page.js";

const TABS = [
  { id: "subjects", title: "Subjects", symbol: "people", role: "enroll", build: subjectsPage },
  { id: "enroll", title: "Enrol", symbol: "upload", role: "enroll", build: enrollPage },
  { id: "try", title: "Try", symbol: "face", role: "recognize", build: tryPage },
  { id: "sightings", title: "Sightings", symbol: "eye", role: "enroll", build: sightingsPage },
  { id: "kiosk", title: "Kiosk", symbol: "camera", role: "admin", kinds: KIOSK_KINDS, build: kioskPage },
  { id: "models", title: "Models", symbol: "layers", role: "enroll", build: modelsPage },
  { id: "compare", title: "Compare", symbol: "chart", role: "enroll", build: comparePage },
  { id: "jobs", title: "Jobs", symbol: "clock", role: "enroll", build: jobsPage },
  { id: "manage", title: "Manage", symbol: "sliders", role: "admin", build: managePage },
];

/**
 * A tab gets the page's `workspace`, `route` and `signal`, the `gallery` as it is now, and its latest `jobs`.
 * `watch(pick, render)` calls `render` with `pick(gallery)` now, and whenever that changes.
 */
export async function galleryPage({ workspace, route, signal }) {
  const name = route.gallery;
  await workspace.refresh();
  const found = workspace.gallery(name);
  const exists = () => Boolean(workspace.gallery(name));
  workspace.watch(exists, (now) => now === Boolean(found) || reload(), signal);
  if (!found) return missingGallery(workspace.key, name);
  const page = {
    workspace,
    route,
    signal,
    jobs: workspace.may("enroll") ? await recentJobs(name, signal) : null,
    get gallery() {
      return workspace.gallery(name) ?? found;
    },
    watch: (pick, render, until = signal) => workspace.watch(() => pick(page.gallery), render, until),
  };
  const allowed = TABS.filter((tab) => workspace.may(tab.role) && (tab.kinds?.includes(found.kind) ?? true));
  const current = allowed.find((tab) => tab.id === route.tab) ?? allowed[0];
  const tabLink = ({ id, title, symbol }) =>
    h("a", { href: galleryLink(name, id), ariaCurrent: id === current.id ? "page" : undefined }, icon(symbol), title);
  const content = h("div.stack.roomy");
  loadInto(content, () => current.build(page), signal);
  return [
    page.jobs ? heading(page) : pageHeader(name, "A recognize key gets five candidates, without their pictures."),
    h("nav.tabs", { ariaLabel: "Gallery" }, allowed.map(tabLink)),
    page.jobs && guide(page, current.id),
    content,
  ];
}

function missingGallery(key, name) {
  const reason = key.galleries
    ? "It has been erased, or this key is limited to other galleries."
    : `There is no gallery named ${name}. It may have been erased.`;
  return emptyState("search", "No such gallery", reason, linkButton("See the galleries", HOME));
}

function heading(page) {
  const facts = h("span");
  const activities = h("div.actions");
  const state = h("div.actions");
  page.watch(
    (gallery) => gallery,
    ({ kind, subjects, samples, erasure_pending: erasing }) => {
      fill(facts, [KINDS[kind].title, counted(subjects, "subject"), counted(samples, "sample")].join(" · "));
      fill(state, erasing && badge("Erasing…", "warn"), modelBadge(page.gallery));
    },
  );
  const running = () => page.jobs.value.filter((job) => isUnfinished(job) && job.type !== "erase").map(activityOf);
  watchPart(page.jobs, running, (words) =>
    fill(
      activities,
      [...new Set(words)].map((word) => badge(`${word}…`)),
    ),
  );
  return pageHeader(page.gallery.name, facts, activities, state);
}

// One gallery: its heading and tabs, around the tab's own page.

import { galleryLink, HOME } from "../routes.js";
import { pause } from "../server/api.js";
import { linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pageHeader } from "../ui/layout.js";
import { badge, emptyState, loadInto } from "../ui/states.js";
import { comparePage } from "./compare/page.js";
import { enrolPage } from "./enrol/page.js";
import { modelBadge } from "./galleries.js";
import { guide } from "./guide.js";
import { jobsPage } from "./jobs.js";
import { KINDS } from "./kinds.js";
import { managePage } from "./manage.js";
import { modelsPage } from "./models/page.js";
import { subjectsPage } from "./subjects/page.js";
import { tryPage } from "./try/page.js";

const ERASURE_POLL_MS = 1000;
const TABS = [
  { id: "subjects", title: "Subjects", symbol: "people", role: "enroll", build: subjectsPage },
  { id: "enrol", title: "Enrol", symbol: "upload", role: "enroll", build: enrolPage },
  { id: "models", title: "Models", symbol: "layers", role: "enroll", build: modelsPage },
  { id: "try", title: "Try", symbol: "face", role: "recognize", build: tryPage },
  { id: "compare", title: "Compare", symbol: "chart", role: "enroll", build: comparePage },
  { id: "jobs", title: "Jobs", symbol: "clock", role: "enroll", build: jobsPage },
  { id: "manage", title: "Manage", symbol: "sliders", role: "admin", build: managePage },
];

/** A tab gets the page's `workspace`, `route` and `signal`, the `gallery` as last read, and `refresh()` to read it again. */
export async function galleryPage({ workspace, route, signal }) {
  const name = route.gallery;
  try {
    await workspace.refresh(name, signal);
  } catch (error) {
    if (error.status !== 403 && error.status !== 404) throw error;
    return emptyState("search", error.title, error.detail, linkButton("See the galleries", HOME));
  }
  const page = {
    workspace,
    route,
    signal,
    refresh: () => workspace.refresh(name),
    get gallery() {
      return workspace.gallery(name);
    },
  };
  const allowed = TABS.filter((tab) => workspace.may(tab.role));
  const current = allowed.find((tab) => tab.id === route.tab) ?? allowed[0];
  const tabLink = ({ id, title, symbol }) =>
    h("a", { href: galleryLink(name, id), ariaCurrent: id === current.id ? "page" : undefined }, icon(symbol), title);
  const content = h("div.stack.roomy");
  loadInto(content, () => current.build(page), signal);
  return [
    heading(page),
    h("nav.tabs", { ariaLabel: "Gallery" }, allowed.map(tabLink)),
    workspace.may("enroll") && guide(page, current.id),
    content,
  ];
}

function heading(page) {
  const facts = h("span");
  const badges = h("div.actions");
  let polling = false;

  async function awaitErasure() {
    polling = true;
    await pause(ERASURE_POLL_MS, page.signal);
    polling = false;
    await page.refresh();
  }

  page.workspace.watch(() => {
    const { kind, subjects, samples, erasure_pending: erasing } = page.gallery;
    if (!kind) return fill(facts, "A recognize key gets five candidates, without their pictures or an explanation.");
    fill(facts, [KINDS[kind].title, counted(subjects, "subject"), counted(samples, "sample")].join(" · "));
    fill(badges, erasing && badge("Erasing…", "warn"), modelBadge(page.gallery));
    if (erasing && !polling) awaitErasure();
  }, page.signal);
  return pageHeader(page.gallery.name, facts, badges);
}

// Each subject's first and last sighting of a day, by this browser's clock.

import { getBlob, path } from "../../server/api.js";
import { button, field, input } from "../../ui/controls.js";
import { h, named, saveBlob } from "../../ui/dom.js";
import { clock, whole } from "../../ui/format.js";
import { card, cardHeader } from "../../ui/layout.js";
import { pagedTable } from "../../ui/paged-table.js";
import { emptyState, loadInto } from "../../ui/states.js";

const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
const MINUTE_MS = 60_000;
const HEADINGS = ["Who", "First seen", "Last seen", "Sightings"];

export function attendanceCard({ gallery }, pageSignal) {
  const address = path`galleries/${gallery.name}/attendance`;
  const day = input("day", { type: "date", value: today(), required: true, onchange: show });
  const query = () => ({ since: day.value, until: day.value, timezone: timeZone });
  const list = h("div");
  let showing;

  function show() {
    if (!day.value) return;
    showing?.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([showing.signal, pageSignal]);
    const empty = emptyState("people", "No subject was seen that day");
    loadInto(list, () => pagedTable({ address, query: query(), signal, headings: HEADINGS, row, empty }), signal);
  }

  async function download() {
    if (day.reportValidity())
      saveBlob(await getBlob(`${address}.csv`, { query: query() }), `attendance-${day.value}.csv`);
  }

  // A page that is left open overnight goes on to the new day.
  let present = today();
  const midnightWatch = setInterval(() => {
    if (present === today()) return;
    if (day.value === present) day.value = today();
    present = today();
    show();
  }, MINUTE_MS);
  pageSignal.addEventListener("abort", () => clearInterval(midnightWatch));
  show();
  return card(
    cardHeader("Attendance", button("attendance.csv", download, { look: "plain.small", symbol: "download" })),
    field("Day", day, `Days and times are those of ${timeZone}.`),
    list,
  );
}

function row({ subject, first_seen: first, last_seen: last, sightings }) {
  return [h("strong", named(subject)), clock(first), clock(last), whole(sightings)];
}

function today() {
  const now = new Date();
  return [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, "0")).join("-");
}

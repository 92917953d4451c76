// Attendance for a day or a month, by this browser's clock, and its files.

import { getBlob, path } from "../../server/api.js";
import { button, checkbox, field, input, select } from "../../ui/controls.js";
import { h, saveBlob } from "../../ui/dom.js";
import { moment } from "../../ui/format.js";
import { card, cardHeader } from "../../ui/layout.js";
import { loadInto, notice } from "../../ui/states.js";
import { calledIn } from "../people/names.js";
import { subjectNameField } from "../subjects/name-field.js";
import { addSighting } from "./corrections.js";
import { daysTable, totalsTable } from "./hours.js";
import { dateText, dayBounds, monthBounds, timeZone } from "./local-days.js";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const SPANS = [
  ["day", "One day"],
  ["month", "A month"],
];
const today = () => dateText(new Date());

export function attendanceCard(page, pageSignal) {
  const address = path`galleries/${page.gallery.name}/attendance`;
  const remembered = (name) => `nearspan.${name}.${page.gallery.name}`;
  const setting = (name, usual, properties) =>
    input(name, {
      ...properties,
      required: true,
      value: localStorage.getItem(remembered(name)) ?? usual,
      oninput: ({ target }) => target.checkValidity() && localStorage.setItem(remembered(name), target.value),
    });
  const span = select("span", SPANS);
  const day = input("day", { type: "date", value: today(), required: true });
  const month = input("month", { type: "month", value: today().slice(0, 7), required: true, pattern: "\\d{4}-\\d\\d" });
  const dayStarts = setting("day_starts", "00:00", { type: "time" });
  const longestShift = setting("longest_shift", "16", { type: "number", min: 1, max: 72, step: "any" });
  const who = subjectNameField(page, "Only this person", "", { required: false });
  const absent = checkbox("absent", "Show the absent");
  const [dayField, monthField] = [field("Day", day), field("Month", month)];
  const list = h("div.stack");
  const chosen = () => (span.value === "day" ? day : month);
  const needed = () => [chosen(), dayStarts, longestShift];
  let showing;

  async function query() {
    const [since, until] = chosen() === day ? [day.value, day.value] : monthBounds(month.value);
    const rules = { day_starts: dayStarts.value, longest_shift: longestShift.value, absent: absent.control.checked };
    return { since, until, timezone: timeZone, ...rules, subject: await who.sought() };
  }

  function show() {
    dayField.hidden = chosen() !== day;
    monthField.hidden = chosen() !== month;
    if (!needed().every((control) => control.checkValidity())) return;
    showing?.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([showing.signal, pageSignal]);
    loadInto(list, () => report(chosen() === day ? daysTable : totalsTable, signal), signal);
  }

  async function report(table, signal) {
    const asked = await query();
    const cutoff = Date.now() - page.gallery.keep_sightings_days * DAY_MS;
    const expired = (end) => dayBounds(end ? asked.until : asked.since, asked.day_starts)[Number(end)] <= cutoff;
    const line = `Sightings from before ${moment(cutoff / 1000)} are no longer kept.`;
    if (expired(true)) return notice("info", "That time has expired", line);
    return [
      expired(false) && notice("warn", "Part of that time has expired", line),
      asked.subject && h("h3", calledIn(page.gallery, asked.subject)),
      await table(page, asked, signal),
    ];
  }

  function download(suffix) {
    const save = async () => {
      if (!needed().every((control) => control.reportValidity())) return;
      const asked = await query();
      const title = ["attendance", chosen().value, asked.subject].filter(Boolean).join("-");
      saveBlob(await getBlob(`${address}.${suffix}`, { query: asked }), `${title}.${suffix}`);
    };
    return button(`attendance.${suffix}`, save, { look: "plain.small", symbol: "download" });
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
  const add = page.workspace.may("admin") && button("Add a sighting", () => addSighting(page), { look: "plain.small" });
  return card(
    cardHeader("Attendance", add),
    h(
      "div.stack",
      { onchange: show },
      h(
        "div.fields.filters",
        field("Period", span),
        dayField,
        monthField,
        who.element,
        field("A day starts at", dayStarts),
        field("Longest shift, in hours", longestShift),
      ),
      absent,
    ),
    h("p.hint", `Days and times are those of ${timeZone}. For nights with no In and Out, start the day at noon.`),
    h("div.actions", download("xlsx"), download("csv")),
    list,
  );
}

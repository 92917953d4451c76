// Attendance as tables: each subject's totals, their days, and from there a day's sightings.

import { get, path } from "../../server/api.js";
import { actions, button } from "../../ui/controls.js";
import { openLoaded } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { clock, weekday, whole } from "../../ui/format.js";
import { pagedTable } from "../../ui/paged-table.js";
import { badge, emptyState } from "../../ui/states.js";
import { called } from "../people/names.js";
import { addSighting } from "./corrections.js";
import { sightingsTable, subjectCell } from "./list.js";
import { dayBounds, daysAfter } from "./local-days.js";

const FLAGS = {
  missing_in: ["No In", "warn"],
  missing_out: ["No Out", "warn"],
  seen_once: ["Seen once", "warn"],
  partly_expired: ["Partly expired", "warn"],
  still_in: ["Still in", "good"],
  absent: ["Absent"],
  corrected: ["Corrected"],
};
const SECOND_MS = 1000;
const shortly = (row) => row.display_name ?? row.subject;
const fully = (row) => called({ ...row, name: row.subject });
const hours = (value) => (value === null ? "–" : value.toFixed(2));
const opener = (label, about, open) => button(label, open, { look: "plain.small", ariaLabel: `${label} of ${about}` });

/** `query` has the period and the rules. With a `subject` too, the rows are that subject's days. */
export function daysTable(page, query, signal) {
  const time = (row, value) => {
    if (value === null) return "–";
    return [clock(value), !value.startsWith(row.date) && h("span.muted", " next day")];
  };
  const row = (day) => [
    query.subject ? [day.date, " ", h("span.muted", weekday(day.date))] : subjectCell(day),
    time(day, day.first_seen),
    time(day, day.last_seen),
    whole(day.sightings),
    [hours(day.hours), day.flags.map((flag) => [" ", badge(...FLAGS[flag])])],
    opener("Sightings", query.subject ? day.date : shortly(day), () => void openDay(page, day, query)),
  ];
  const headings = [query.subject ? "Day" : "Who", "First seen", "Last seen", "Sightings", "Hours", ""];
  const empty = emptyState("people", "No subject was seen then");
  return pagedTable({ address: path`galleries/${page.gallery.name}/attendance`, query, signal, headings, row, empty });
}

/** A month is costly to add up, so it is read again after a change here, and not on the clock. */
export function totalsTable(page, query, signal) {
  const address = path`galleries/${page.gallery.name}/attendance/totals`;
  const readAll = async () => (await get(address, { query, signal })).subjects;
  const headings = ["Who", "Days", "Hours", query.absent ? "Absent" : null, ""].filter((heading) => heading !== null);
  const count = (days, what, tone) => days > 0 && [" ", badge(`${whole(days)} ${what}`, tone)];
  const row = (total) => [
    subjectCell(total),
    [
      whole(total.days),
      count(total.days_without_hours, "without hours", "warn"),
      count(total.days_corrected, "corrected"),
    ],
    hours(total.hours),
    ...(query.absent ? [whole(total.days_absent)] : []),
    opener("Days", shortly(total), () => void openDays(page, total, query)),
  ];
  const empty = emptyState("people", "No subject was seen then");
  return pagedTable({ readAll, version: () => 0, signal, headings, row, empty });
}

function openDays(page, total, query) {
  return openLoaded(fully(total), (signal) => daysTable(page, { ...query, subject: total.subject }, signal));
}

function openDay(page, day, rules) {
  return openLoaded([fully(day), `, ${day.date}`], async (signal) => {
    const empty = emptyState("eye", "They were not seen that day");
    return [
      await sightingsTable(page, signal, empty, () => filtersOf(page, day, rules, signal)),
      page.workspace.may("admin") && actions(button("Add a sighting", () => addSighting(page, day))),
    ];
  });
}

/** A night's Out belongs to the day on which its shift began, and a correction can move that border. */
async function filtersOf(page, { subject, date }, rules, signal) {
  const dates = [daysAfter(date, -1), date];
  const query = { ...rules, subject, absent: false, since: dates[0], until: date };
  const { items } = await get(path`galleries/${page.gallery.name}/attendance`, { query, signal });
  const [before, own] = dates.map((wanted) => items.find((row) => row.date === wanted));
  const end = (row) => (row ? Date.parse(row.last_seen) + SECOND_MS : 0);
  const [opens, closes] = dayBounds(date, rules.day_starts);
  const since = Math.min(Math.max(opens, end(before)), own?.first_seen ? Date.parse(own.first_seen) : Infinity);
  const until = Math.max(closes, end(own), since);
  return { subject, since: new Date(since).toISOString(), until: new Date(until).toISOString() };
}

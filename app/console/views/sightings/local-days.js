// Days and months by this browser's clock. A date is text such as 2027-01-02.

export const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

export function dateText(time) {
  return [time.getFullYear(), time.getMonth() + 1, time.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

/** Its first and last dates. */
export function monthBounds(month) {
  const [year, number] = month.split("-").map(Number);
  return [`${month}-01`, dateText(new Date(year, number, 0))];
}

/** When it starts and ends, as Dates. */
export function dayBounds(date, dayStarts) {
  return [date, daysAfter(date, 1)].map((day) => new Date(`${day}T${dayStarts}`));
}

export function daysAfter(date, count) {
  const noon = new Date(`${date}T12:00`);
  noon.setDate(noon.getDate() + count);
  return dateText(noon);
}

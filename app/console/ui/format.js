// Numbers and times, as people read them.

const LOCALE = "en";
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const whole = (number) => number.toLocaleString(LOCALE);
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (rate) => rate.toLocaleString(LOCALE, { style: "percent", maximumFractionDigits: 1 });
export const score = (value) => value.toFixed(2);
export const precise = (value) => value.toPrecision(3);
export const moment = (seconds) => MOMENT.format(seconds * 1000);

export function stages({ representation, projection, classifier }) {
  return [representation, projection, classifier].filter((stage) => stage !== "none").join(" + ");
}

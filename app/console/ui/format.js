// Numbers and times, as people read them.

const LOCALE = "en";
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const whole = new Intl.NumberFormat(LOCALE).format;
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const score = (value) => value.toFixed(2);
export const precise = (value) => value.toPrecision(3);
export const moment = (seconds) => MOMENT.format(seconds * 1000);

/** Only a rate of exactly 1 reads as 100%, and only 0 as 0%. */
export function percent(rate) {
  if (rate > 0.999 && rate < 1) return ">99.9%";
  const digits = rate < 0.01 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 };
  return rate.toLocaleString(LOCALE, { style: "percent", ...digits });
}

export function stages({ representation, projection, classifier }) {
  return [representation, projection, classifier].filter((stage) => stage !== "none").join(" + ");
}

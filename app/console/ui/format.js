// Numbers and times, as people read them.

const LOCALE = "en";
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const INSTANT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: "short", timeZone: "UTC" });

export const whole = new Intl.NumberFormat(LOCALE).format;
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const score = (value) => value.toFixed(2);
export const precise = (value) => value.toPrecision(3);
export const clock = (time) => CLOCK.format(dateOf(time));
export const moment = (time) => MOMENT.format(dateOf(time));
export const instant = (time) => INSTANT.format(dateOf(time));

/** Of a date such as 2027-01-02. */
export const weekday = (date) => WEEKDAY.format(new Date(date));

/** The API gives a time as seconds since 1970, or in ISO 8601. */
const dateOf = (time) => new Date(typeof time === "number" ? time * 1000 : time);

/** Only a rate of exactly 1 reads as 100%, and only 0 as 0%. */
export function percent(rate) {
  if (rate > 0.999 && rate < 1) return ">99.9%";
  const digits = rate < 0.01 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 };
  return rate.toLocaleString(LOCALE, { style: "percent", ...digits });
}

/** "a, b and c" */
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** Enough of an id to tell two keys of one name apart. Ids start with their time, so it is the end. */
export const shortId = (id) => id.slice(-6);

const MATCHERS = { network: "the face network", nom: "nearest orthogonal matrices" };

/** What a model of pictures compares them by. */
export function matchers(recipe) {
  const [first, second] = [recipe, recipe.fused_with].map((one) => MATCHERS[one?.representation] ?? one?.representation);
  return second ? `${first} and ${second} together` : `${first} alone`;
}

export function stages({ representation, projection, classifier, fused_with: second }) {
  const own = [representation, projection, classifier].filter((stage) => stage !== "none").join(" + ");
  return second ? `${own}, fused with ${second.representation}` : own;
}

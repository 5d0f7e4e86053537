// Numbers, times and names as people read them. Times are UTC, as in the exports.

const NUMBERS = new Intl.NumberFormat("en");
const DATE_PARTS = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" };
const MINUTES = new Intl.DateTimeFormat("en-GB", { ...DATE_PARTS, timeZone: "UTC" });
const SECONDS = new Intl.DateTimeFormat("en-GB", { ...DATE_PARTS, second: "2-digit", timeZone: "UTC" });
const UNITS = [
  ["year", 31557600],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

export const number = (value) => NUMBERS.format(value);
export const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (part, whole) =>
  part && part < whole / 100 ? "under 1%" : `${Math.round((100 * part) / (whole || 1))}%`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const unixTime = (at) => Date.parse(at) / 1000;
export const toMinute = (at) => MINUTES.format(new Date(at));
export const toSecond = (at) => SECONDS.format(new Date(at));

/** A report, or a store that gets no posts, is spoken of in the past: nothing in it is "active" or "now". */
export const isPast = (status) => status.stream === "report" || status.stream === "idle";

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= 2 * length || seconds === length) ?? UNITS.at(-1);
  return counted(Math.round(seconds / length), unit);
}

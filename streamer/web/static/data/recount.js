// A report counts its cascades again for a time range or a kept column's value, as the server would.

import { unixTime } from "../format.js";
import { held } from "./report.js";

const [COPY, REPEAT, REPOST, DISPUTES] = [1, 2, 4, 8];

const distinct = (values) => new Set(values.filter((value) => value >= 0)).size;

/** Gives nothing for a cascade too large for the report to hold its posts' traits. */
export function recounted(cascade, { since, until, where }) {
  const { columns, cascades } = held("members");
  const members = cascades[cascade.cascade_id];
  const [, column, value] = where?.match(/^([^=]*)=(.*)$/s) ?? [];
  const code = Object.hasOwn(columns, column) ? columns[column].indexOf(value) : -1;
  if (!members) return [];
  if (where && code < 0) return { ...cascade, size: 0 };
  const time = (at) => 1000 * (Math.floor(unixTime(cascade.first_at)) + members.seconds[at]);
  const chosen = [...members.seconds.keys()].filter(
    (at) =>
      (!since || time(at) >= Date.parse(since)) &&
      (!until || time(at) < Date.parse(until)) &&
      (!where || members.values[column][at] === code),
  );
  const count = (mark) => chosen.filter((at) => members.marks[at] & mark).length;
  const last = chosen.reduce((latest, at) => Math.max(latest, time(at)), -Infinity);
  return {
    ...cascade,
    size: chosen.length,
    copies: count(COPY),
    repeats: count(REPEAT),
    reposts: count(REPOST),
    disputes: count(DISPUTES),
    authors: distinct(chosen.map((at) => members.authors[at])),
    variants: distinct(chosen.map((at) => members.wordings[at])),
    last_at: Number.isFinite(last) ? new Date(last).toISOString() : null,
  };
}

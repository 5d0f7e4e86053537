// Answers embedded in a report. Each view says how its own are filtered, as the server would filter them.

const EMBEDDED = JSON.parse(document.getElementById("answers").textContent);
const NOT_HELD = "This is not in the report, which holds only the largest results. The tables beside it have the rest.";

export const isReport = EMBEDDED !== null;

const narrowers = [];

/** `narrow(held, query, body)` gives the answer at `path`, in which * stands for an id. */
export const inReport = (path, narrow) => narrowers.push([new RegExp(`^${path.replace("*", ".+")}$`), narrow]);

export const held = (path) => (Object.hasOwn(EMBEDDED, path) ? EMBEDDED[path] : undefined);

export const heldPaths = () => Object.keys(EMBEDDED);

/** Whether a page has anything to show at this path: always, unless it is a report that left it out. */
export const canOpen = (path) => !isReport || held(path) !== undefined;

export const within = (at, { since, until }) =>
  (!since || Date.parse(at) >= Date.parse(since)) && (!until || Date.parse(at) < Date.parse(until));

/** A report holds the `leading` items of each order, so a longer ranking of what it holds would have gaps. */
export const leadingPart = (page, name) =>
  page[name].length < page.total ? { ...page, [name]: page[name].slice(0, page.leading) } : page;

/**
 * The items of a page that pass `keep`, with the highest `rank` first. Where the report holds only a part
 * of the list, how many pass is not known unless `total` says so, and `among` tells what was looked through.
 */
export function narrowed(page, name, { keep, rank, total }) {
  const all = page[name];
  const items = keep ? all.filter(keep) : [...all];
  if (rank) items.sort((one, other) => rank(other) - rank(one));
  const isWhole = !page.next && all.length >= (page.total ?? 0);
  total ??= isWhole ? items.length : items.length === all.length ? page.total : null;
  return { ...page, [name]: items, total, next: null, among: total == null ? all.length : undefined };
}

export async function askReport(encodedPath, query = {}, { body } = {}) {
  const path = decodeURIComponent(encodedPath);
  const [, narrow] = narrowers.find(([pattern]) => pattern.test(path)) ?? [];
  const answer = held(path) && narrow ? narrow(held(path), query, body) : held(path);
  if (answer) return answer;
  throw Object.assign(new Error(NOT_HELD), { status: 404 });
}

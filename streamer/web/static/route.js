// Every view's state is in the URL's fragment, which works in a file on disk and is never sent to a server.

import { useEffect, useState } from "./libraries.js";

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const linkTo = (view, id, query) =>
  withQuery(`#/${view}${id == null ? "" : `/${encodeURIComponent(id)}`}`, query);

/** The present view, with some of its query changed. */
export const linkWith = (route, changes) => linkTo(route.view, route.id, { ...route.query, ...changes });

function readRoute() {
  const [, view, id, query] = location.hash.match(/^(?:#\/?([^/?]*)(?:\/([^?]+))?(?:\?(.*))?)?/);
  const decodedId = id && new URLSearchParams(`id=${id}`).get("id"); // unlike decodeURIComponent, it never throws
  return { view: view || "now", id: decodedId, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute() {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const follow = () => setRoute(readRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

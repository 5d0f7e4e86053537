// Every view's state is in the URL's fragment, which works in a file on disk and is never sent to a server.

import { useLayoutEffect, useState } from "./libraries.js";

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const linkTo = (view, id, query) =>
  withQuery(`#/${view}${id == null ? "" : `/${encodeURIComponent(id)}`}`, query);

/** The present view, with some of its query changed. */
export const linkWith = (route, changes) => linkTo(route.view, route.id, { ...route.query, ...changes });

/** With `replace`, it adds no entry to the history. */
export function go(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](replace ? history.state : null, "", link);
  dispatchEvent(new Event("hashchange"));
}

function readRoute() {
  const [, view, id, query] = location.hash.match(/^(?:#\/?([^/?]*)(?:\/([^?]+))?(?:\?(.*))?)?/);
  const decodedId = id && new URLSearchParams(`id=${id}`).get("id"); // unlike decodeURIComponent, it never throws
  return { view: view || "now", id: decodedId, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Where the reader was in each entry of the history: how far down, and what they had unfolded. */
const places = new Map();
let place;

function arrive() {
  const route = readRoute();
  const page = linkTo(route.view, route.id);
  if (!history.state) history.replaceState(Math.random(), "");
  const left = place;
  const fresh = left?.page === page ? { scroll: scrollY, kept: { ...left.kept } } : { scroll: 0, kept: {} };
  place = places.get(history.state) ?? { page, ...fresh };
  places.set(history.state, place);
  return { ...route, page, scroll: place.scroll };
}

/** The page grows as its answers come, so the position is set again until none is awaited. */
function restoreScroll(top) {
  const growth = new MutationObserver(settle);
  function settle() {
    scrollTo(0, top);
    if (!document.querySelector(".loading")) stop();
  }
  function stop() {
    growth.disconnect();
    for (const type of ["wheel", "touchmove", "keydown"]) removeEventListener(type, stop);
  }
  growth.observe(document.body, { childList: true, subtree: true });
  for (const type of ["wheel", "touchmove", "keydown"]) addEventListener(type, stop);
  settle();
  return stop;
}

export function useRoute() {
  const [route, setRoute] = useState(arrive);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => {
      place.scroll = scrollY;
      setRoute(arrive());
    });
  }, []);
  useLayoutEffect(() => restoreScroll(route.scroll), [route]);
  return route;
}

/** Like useState, but Back finds the value as it was left. `name` tells it from the page's others. */
export function useKept(name, initial) {
  const [, redraw] = useState();
  const keep = (value) => {
    place.kept[name] = value;
    redraw({});
  };
  return [place.kept[name] ?? initial, keep];
}

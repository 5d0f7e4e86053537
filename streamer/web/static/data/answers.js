// Views ask for data here, and do not know whether a server or the report answers.

import { useEffect, useLayoutEffect, useRef, useState } from "../libraries.js";
import { useKept } from "../route.js";
import { askReport, isReport } from "./report.js";
import { askServer, isOutage } from "./server.js";

const POLL_MILLISECONDS = 1500;
const PAGE_ROWS = 500;

export const ask = isReport ? askReport : askServer;

/**
 * Follows a list's cursor until it has `limit` items or ends, since a filtered page may be short.
 * Gives the first page's fields with `items`, `total` (null if unknown), and whether there are `more`.
 */
export async function askList(path, name, { limit = Infinity, ...query }, onProgress) {
  let [items, first, page] = [[], undefined, {}];
  do {
    page = await ask(path, { ...query, limit: Math.min(PAGE_ROWS, limit - items.length), cursor: page.next });
    first ??= page;
    items = items.concat(page[name]);
    onProgress?.(items.length);
  } while (page.next && !isReport && items.length < limit);
  const reachedEnd = !page.next && !isReport && !page.pending;
  return {
    ...first,
    items: items.slice(0, limit),
    found: items.length,
    total: reachedEnd ? items.length : (first.total ?? (page.next || page.among != null ? null : items.length)),
    total_is_partial: !reachedEnd && first.total_is_partial,
    more: Boolean(page.next && !isReport) || items.length > limit,
  };
}

/**
 * The answer to `question`. It is asked again when `version` changes, after an outage, and while the server is
 * still working it out. The last answer stays on screen meanwhile, so that the reader keeps their place.
 */
export function useAnswer(load, question, version) {
  const key = JSON.stringify(question);
  const [state, setState] = useState({});
  const asking = useRef();
  const isUnfinished = state.error ? isOutage(state.error) : state.data?.pending || state.data?.catching_up;
  const turn = `${version} ${useTicks(state.key === key && isUnfinished)}`;
  useLayoutEffect(() => {
    if (asking.current?.key === key) return;
    if (state.key === key && state.turn === turn) return void (asking.current = undefined);
    const request = (asking.current = { key });
    const settle = (outcome) => {
      if (asking.current !== request) return;
      asking.current = undefined;
      setState({ key, turn, ...outcome });
    };
    load().then(
      (data) => settle({ data }),
      (error) => settle({ error, data: state.key === key && isOutage(error) ? state.data : undefined }),
    );
  }, [key, turn, state]);
  return state.key === key ? state : {};
}

let isPaused = false;
export const pause = (wanted) => (isPaused = wanted);

/** Counts up while `running`, unless the page is paused or its tab cannot be seen. */
export function useTicks(running) {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const tick = () => document.hidden || isPaused || setTicks((count) => count + 1);
    const timer = running && setInterval(tick, POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, [Boolean(running)]);
  return ticks;
}

/**
 * A list for `Listed`. Each lengthening doubles it, so that the end of a long one is in reach.
 * `question` tells one list from another, where the query of one list moves on with the clock.
 */
export function useList(path, name, query, version, step = 30, question = query) {
  const [limit, setLimit] = useKept(JSON.stringify([path, question]), step);
  const turn = JSON.stringify([version, limit, query]);
  const answer = useAnswer(() => askList(path, name, { ...query, limit }), [path, question], turn);
  return {
    ...answer,
    showMore: answer.data?.more && (() => setLimit(2 * answer.data.items.length)),
    whole: (onProgress) => askList(path, name, { ...query, whole: true }, onProgress),
  };
}

/**
 * A request that changes something: `run(() => ask(…))` tells whether it succeeded, and ignores calls meanwhile.
 * `done` counts the successes, for a version. Show a failure with `ActionProblem`.
 */
export function useAction() {
  const [state, setState] = useState({ done: 0 });
  const busy = useRef(false);
  async function run(work) {
    if (busy.current) return false;
    busy.current = true;
    setState(({ done }) => ({ done, busy: true }));
    const error = await work().then(
      () => undefined,
      (error) => error,
    );
    busy.current = false;
    setState(({ done }) => ({ done: error ? done : done + 1, error }));
    return !error;
  }
  return { ...state, run };
}

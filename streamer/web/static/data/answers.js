// Views ask for data here, and do not know whether a server or the report answers.

import { useEffect, useRef, useState } from "../libraries.js";
import { askReport, isReport } from "./report.js";
import { askServer } from "./server.js";

const POLL_MILLISECONDS = 1500;
const PAGE_ROWS = 500;

export const ask = isReport ? askReport : askServer;

/** Follows a list's cursor until it has `limit` items, since a filtered page may be short. */
export async function askList(path, name, { limit, ...query }) {
  const items = [];
  let page = {};
  do {
    page = await ask(path, { ...query, limit: Math.min(PAGE_ROWS, limit - items.length), cursor: page.next });
    items.push(...page[name]);
  } while (page.next && items.length < limit);
  return { items: items.slice(0, limit), more: Boolean(page.next) || items.length > limit };
}

/**
 * The answer to `question`. When `version` changes it is asked again, one request at a time,
 * and the last answer stays on screen meanwhile, so that the reader keeps their place.
 */
export function useAnswer(load, question, version) {
  const key = JSON.stringify(question);
  const [state, setState] = useState({});
  const latest = useRef();
  latest.current = load;
  const busy = useRef(false);
  useEffect(() => {
    if (busy.current || (state.key === key && state.version === version)) return;
    busy.current = true;
    const settle = (outcome) => {
      busy.current = false;
      setState({ key, version, ...outcome });
    };
    latest.current().then(
      (data) => settle({ data }),
      (error) => settle({ error, data: state.key === key && error.status !== 404 ? state.data : undefined }),
    );
  }, [key, version, state]);
  return state.key === key ? state : {};
}

/** Counts up while `running`, and while the tab can be seen. */
export function useTicks(running) {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = running && setInterval(() => document.hidden || setTicks((count) => count + 1), POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, [running]);
  return ticks;
}

/** A list that can be lengthened. Its answer has `items`, and `showMore` where there are more. */
export function useList(path, name, query, version, step = 30) {
  const [limit, setLimit] = useState(step);
  const answer = useAnswer(() => askList(path, name, { ...query, limit }), [path, query], `${version} ${limit}`);
  return { ...answer, showMore: answer.data?.more && (() => setLimit(limit + step)) };
}

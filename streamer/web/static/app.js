// The frame around every view: navigation, the stream's state, and the token form.

import { ask, pause, useAnswer, useTicks } from "./data/answers.js";
import { isReport } from "./data/report.js";
import { hasToken, keepToken } from "./data/server.js";
import { counted, duration, toMinute } from "./format.js";
import { html, render, useLayoutEffect, useRef, useState } from "./libraries.js";
import { Card, Heading, Loaded, Problem } from "./parts/layout.js";
import { linkTo, useRoute } from "./route.js";
import { AUTHOR_PAGES } from "./views/authors.js";
import { CASCADE_PAGES } from "./views/cascades.js";
import { DESK_PAGES } from "./views/desk.js";
import { FLOW_PAGES } from "./views/flows.js";
import { GROUP_PAGES } from "./views/groups.js";
import { NOW_PAGES } from "./views/now.js";
import { POST_PAGES } from "./views/post.js";
import { SEARCH_PAGES } from "./views/search.js";
import { TOPIC_PAGES } from "./views/topics.js";
import { WATCHLIST_PAGES } from "./views/watchlist.js";

/** Each has a `view`, a `label` if it is a tab, and what shows at its address with an id (`one`) and without (`list`). */
const SECTIONS = [
  ...NOW_PAGES,
  ...DESK_PAGES,
  ...CASCADE_PAGES,
  ...TOPIC_PAGES,
  ...AUTHOR_PAGES,
  ...GROUP_PAGES,
  ...FLOW_PAGES,
  ...WATCHLIST_PAGES,
  ...SEARCH_PAGES,
  ...POST_PAGES,
];

const STATUS_SECONDS = 5;
const REPLAY_SECONDS = 7 * 86400;
const STREAM_STATES = {
  report: ({ totals, since, until }) =>
    [
      `Report on ${counted(totals.posts, "post")}`,
      since && `from ${toMinute(since)}`,
      until && `before ${toMinute(until)}`,
    ]
      .filter(Boolean)
      .join(" "),
  empty: () => "Waiting for posts",
  live: ({ lag_seconds }) => `Live, ${duration(Math.max(1, lag_seconds))} behind`,
  behind: ({ lag_seconds }) =>
    lag_seconds === null || lag_seconds > REPLAY_SECONDS
      ? "Replaying old posts"
      : `Catching up, ${duration(lag_seconds)} behind`,
  idle: ({ lag_seconds }) => (lag_seconds === null ? "No new posts" : `Idle, newest post ${duration(lag_seconds)} old`),
};

const NoSuchView = () => html`<${Problem} error=${new Error("There is no page at this address.")} />`;

function App() {
  const route = useRoute();
  const [paused, setPaused] = useState(false);
  const ticks = useTicks(!isReport);
  const answer = useAnswer(() => ask("status", {}, { seconds: STATUS_SECONDS }), "status", ticks);
  const main = useRef();
  useLayoutEffect(() => main.current.focus({ preventScroll: true }), [route.page]);
  const View = SECTIONS.find(({ view }) => view === route.view)?.[route.id ? "one" : "list"] ?? NoSuchView;
  const view = (status) => html`<${View} key=${route.page} route=${route} status=${{ ...status, paused }} />`;
  return html`
    <header class="bar">
      <a class="brand" href="#/now">
        <svg viewBox="0 0 24 24" aria-hidden="true"><path d="M2 12h20M5 12c7 0 5-8 13-8M5 12c7 0 5 8 13 8" /></svg>Streamer
      </a>
      <nav aria-label="Views">${SECTIONS.filter(({ label }) => label).map(
        ({ view, label }) => html`
        <a key=${view} href=${linkTo(view)} aria-current=${view === route.view ? "page" : undefined}>${label}</a>`,
      )}
      </nav>
      <${StreamState} answer=${answer} paused=${paused} onToggle=${() => setPaused(pause(!paused))} />
    </header>
    <main ref=${main} tabindex="-1">
      ${
        [401, 403].includes(answer.error?.status)
          ? html`<${TokenForm} refusal=${answer.error} />`
          : html`
        ${answer.data && answer.error && html`<p class="problem" role="alert">${answer.error.message}</p>`}
        ${answer.data && html`<${Notices} status=${answer.data} />`}
        ${answer.data ? view(answer.data) : html`<${Loaded} answer=${answer} />`}`
      }
    </main>`;
}

/** What makes the store hold less than its reader would expect. */
const Notices = ({ status: { holding, troubles = [] } }) =>
  [...troubles, holding?.note]
    .filter(Boolean)
    .map((notice) => html`<p key=${notice} class="notice" role="status">${notice}</p>`);

function signOut() {
  keepToken("");
  location.reload();
}

function StreamState({ answer: { data, error }, paused, onToggle }) {
  if (!data) return null;
  const [state, text] = paused
    ? ["idle", "Paused"]
    : error
      ? ["lost", "No connection"]
      : [data.stream, STREAM_STATES[data.stream](data)];
  return html`<div class="stream">
    <span class="state ${state}">${text}</span>
    ${!isReport && html`<button type="button" class="quiet" onClick=${onToggle}>${paused ? "Resume" : "Pause"}</button>`}
    ${
      !isReport &&
      hasToken() &&
      html`<span><bdi>${data.name}</bdi>${data.role !== "owner" && `, ${data.role}`}</span>
      <button type="button" class="quiet" onClick=${signOut}>Sign out</button>`
    }
  </div>`;
}

function TokenForm({ refusal }) {
  const [tried, setTried] = useState(false);
  function submit(event) {
    event.preventDefault();
    keepToken(event.target.token.value);
    setTried(true);
  }
  return html`
    <${Heading} title="This server needs its token"
      note="Give your own, from streamer token add, or the owner's STREAMER_TOKEN. It is kept until you close this tab." />
    ${refusal.status === 403 && html`<p class="problem" role="alert">${refusal.message}</p>`}
    <${Card}><form class="actions" onSubmit=${submit}>
      <input name="token" type="password" aria-label="Token" autocomplete="off" required />
      <button class="primary">Open</button>
      ${tried && html`<span class="muted" role="status">If this page stays, the token is wrong.</span>`}
    </form><//>`;
}

render(html`<${App} />`, document.getElementById("app"));

// The watchlist, and the posts that copied its texts.

import { ask, useAnswer, useList } from "../data/answers.js";
import { inReport, isReport, narrowed, within } from "../data/report.js";
import { html, useState } from "../libraries.js";
import { Card, Empty, Loaded } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { Badge, Post, PostText } from "../parts/posts.js";
import { linkTo } from "../route.js";

export const WATCHLIST_PAGES = [];

inReport("watchlist/hits", (page, query) => narrowed(page, "hits", { keep: ({ post }) => within(post.at, query) }));

/** The card on the first page. */
export function WatchHits({ since, status }) {
  const list = useList("watchlist/hits", "hits", { since }, status.version, 8);
  if (isReport && !list.data?.items.length) return null;
  return html`<${Card} title="Watchlist hits" action=${!isReport && html`<a href="#/search">Watchlist</a>`}>
    <${Listed} list=${list} noun="hit" empty="None in this span.">${(hits) =>
      hits.map(
        ({ post, label, watch_id }) => html`<${Post} key=${watch_id + post.post_id} post=${post}>
        <${Badge} kind="watched"><bdi>${label || "Watched"}</bdi><//>
      <//>`,
      )}<//>
  <//>`;
}

/** The card under the search box, which holds `text`. */
export function Watchlist({ text, version }) {
  const [last, setLast] = useState({ changes: 0 });
  const answer = useAnswer(() => ask("watchlist"), "watchlist", `${version} ${last.changes}`);
  const change = (path, request) =>
    ask(path, {}, request).then(
      () => setLast({ changes: last.changes + 1 }),
      (error) => setLast({ ...last, error }),
    );
  function add(event) {
    event.preventDefault();
    change("watchlist", { method: "POST", body: { text, label: event.target.label.value } });
  }
  const form = html`<form class="actions" onSubmit=${add}>
    <input name="label" aria-label="Label" placeholder="Label" maxlength="200" />
    <button disabled=${!text.trim()}>Watch the text above</button>
  </form>`;
  return html`<${Card} title="Watchlist" note="From when a text is added, each post that copies it is a hit." action=${form}>
    ${last.error && html`<p class="problem" role="alert">${last.error.message}</p>`}
    <${Loaded} answer=${answer}>${({ entries }) => html`
      ${entries.map(
        (entry) => html`<article class="post" key=${entry.watch_id}>
        <p class="byline">
          <${Badge} kind="watched"><bdi>${entry.label || "Watched"}</bdi><//>
          <a href=${linkTo("search", null, { text: entry.text })}>Search</a>
          <button type="button" class="quiet"
            onClick=${() => change(`watchlist/${entry.watch_id}`, { method: "DELETE" })}>Remove</button>
        </p>
        <${PostText} post=${entry} />
      </article>`,
      )}
      ${!entries.length && html`<${Empty}>Nothing is watched. Paste a text above, and add it.<//>`}
    `}<//>
  <//>`;
}

// One box for a pasted text, words, a hashtag, a link or an account.

import { ask, useAnswer, useList } from "../data/answers.js";
import { held, heldPaths, inReport, isReport, within } from "../data/report.js";
import { hasWords } from "../data/words.js";
import { number } from "../format.js";
import { html, useLayoutEffect, useState } from "../libraries.js";
import { CsvButton } from "../parts/csv.js";
import { SimilarPosts } from "../parts/echoes.js";
import { ColumnFilter, TimeRange } from "../parts/filters.js";
import { FoundPosts, foundPostRow } from "../parts/found_posts.js";
import { Card, Empty, Heading, Loaded } from "../parts/layout.js";
import { Unfolding } from "../parts/listed.js";
import { CascadeRows } from "../parts/lists.js";
import { AccountLink } from "../parts/posts.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";
import { go, linkWith } from "../route.js";
import { Watchlist } from "./watchlist.js";

export const SEARCH_PAGES = [{ view: "search", label: "Search", list: SearchView }];

const MOST_WORDS = 32;
const LONGEST_QUERY = 1000;
const FIRST_CASCADES = 8;

const plainName = (name) => name?.toLowerCase().replace(/^@/, "");
const isPasted = (text) => text.length > LONGEST_QUERY || text.split(/\s+/).length > MOST_WORDS;

/** Every post that the report holds, once. */
function heldPosts() {
  const posts = heldPaths().flatMap((path) => {
    if (/^cascades\/.*\/posts$/.test(path))
      return held(path).posts.map((post) => ({ ...post, cascade_id: path.split("/")[1] }));
    return path.startsWith("posts-by/") ? held(path).posts : [];
  });
  return [...new Map(posts.map((post) => [post.post_id, post])).values()];
}

inReport("posts", (_, { q, author, where, ...range }) => {
  if (author != null) return { ...held(`posts-by/${author}`), next: null };
  const [all, fits] = [heldPosts(), hasWords(q)];
  const hasValue = ({ platform, columns }) =>
    Object.entries({ platform, ...columns }).some((pair) => pair.join("=") === where);
  const posts = all
    .filter((post) => fits(post.text) || (q.startsWith("@") && plainName(post.author) === plainName(q)))
    .filter((post) => within(post.at, range) && (!where || hasValue(post)))
    .sort((one, other) => Date.parse(other.at) - Date.parse(one.at));
  const names = held("authors").authors.map((account) => account.author);
  const isWhole = all.length >= held("status").totals.posts;
  return {
    posts,
    author: names.find((name) => plainName(name) === plainName(q)),
    [isWhole ? "total" : "among"]: isWhole ? posts.length : all.length,
  };
});

function SearchView({ route, status }) {
  const text = route.query.text ?? route.query.q ?? "";
  const [draft, setDraft] = useState(text);
  useLayoutEffect(() => setDraft(text), [route]); // a deferred effect would wipe what is typed first
  function submit(event) {
    event.preventDefault();
    const link = linkWith(route, { text: draft.trim(), q: undefined });
    go(link, { replace: link === linkWith(route) });
  }
  const note = isReport
    ? "Finds whole words in the cascades and posts that this report holds. The live dashboard searches every post."
    : "A pasted text is traced to its earliest post, even if edited or disguised. Nothing that you search for is stored.";
  const Passages = isReport ? HeldCascades : TracedPassages;
  return html`
    <${Heading} title="Search" note=${note} />
    <${Card}><form onSubmit=${submit}>
      <textarea aria-label="Text to search for" placeholder="A pasted text, words, a #hashtag, a link or an @account"
        rows="2" dir="auto" required value=${draft} onInput=${(event) => setDraft(event.target.value)}
        onKeyDown=${(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)} />
      <button class="primary">Find where it appeared</button>
    </form><//>
    ${text.trim() && html`<${Passages} text=${text} version=${status.version} />`}
    ${text.trim() && !isPasted(text) && html`<${PostsWithWords} text=${text.trim()} route=${route} status=${status} />`}
    ${text.trim() && html`<${SimilarPosts} text=${text} />`}
    ${!isReport && html`<${Watchlist} text=${draft} status=${status} />`}`;
}

const NotSeen = ({ text }) =>
  isPasted(text) && html`<${Card}><${Empty}>No passage of this text was seen here. Try a few of its words.<//><//>`;

function TracedPassages({ text, version }) {
  const search = (query) => ask("search", query, { method: "POST", body: { text } });
  const rows = async () => provenanceRows(await search({ whole: true }));
  return html`<${Loaded} answer=${useAnswer(search, text, version)}>${(found) =>
    found.matches.length
      ? html`<${Provenance} post=${{ text }} label="Your text" found=${found}
        action=${html`<${CsvButton} name="search" rows=${rows} />`} />`
      : html`<${NotSeen} text=${text} />`}<//>`;
}

function HeldCascades({ text }) {
  const { cascades, total } = held("cascades");
  const fits = hasWords(text, { mostly: true });
  const found = cascades.filter((cascade) => fits(cascade.text)).sort((one, other) => other.size - one.size);
  if (!found.length) return html`<${NotSeen} text=${text} />`;
  const note =
    cascades.length < total && `Among the ${number(cascades.length)} of ${number(total)} that this report holds`;
  return html`<${Card} title="Cascades with these words" note=${note}>
    <${Unfolding} items=${found} first=${FIRST_CASCADES} noun="cascade">${(shown) => html`<${CascadeRows} cascades=${shown} />`}<//>
  <//>`;
}

function PostsWithWords({ text, route, status }) {
  const { since, until, where } = route.query;
  const list = useList("posts", "posts", { q: text, since, until, where }, status.version, 20);
  const account = list.data?.author;
  return html`
    ${account != null && html`<${Card}><p>An account has this name: <${AccountLink} name=${account} /></p><//>`}
    <${Card} title="Posts with these words" note="The newest first"
      action=${html`<${CsvButton} name="posts" list=${list} toRow=${foundPostRow} label="Save posts" />`}>
      <div class="filters"><${TimeRange} route=${route} status=${status} /><${ColumnFilter} route=${route} status=${status} /></div>
      <${FoundPosts} list=${list} empty="No post has all of these words." />
    <//>`;
}

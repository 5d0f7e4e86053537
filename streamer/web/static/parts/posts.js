// Posts, with the shared passage highlighted and the changed words marked.

import { canOpen, isReport } from "../data/report.js";
import { duration, toSecond } from "../format.js";
import { html } from "../libraries.js";
import { linkTo } from "../route.js";

const KINDS = { exact: "Exact copy", near: "Edited copy", partial: "Copied passage", repost: "Repost" };

export const Badge = ({ kind, children }) => html`<span class="badge ${kind}">${children ?? KINDS[kind]}</span>`;

/** Isolated, so that a right-to-left name cannot reorder what is around it. */
export const Author = ({ name }) => name != null && html`<bdi class="author">${name}</bdi>`;

export const Moment = ({ at }) => at && html`<time datetime=${at}>${toSecond(at)}</time>`;

export const AccountLink = ({ name }) =>
  name != null &&
  (canOpen(`authors/${name}`)
    ? html`<a class="account" href=${linkTo("authors", name)}><${Author} name=${name} /></a>`
    : html`<${Author} name=${name} />`);

export const DisputeBadge = () => html`<span class="badge disputes"
  title="A lead: its own words seem to deny, correct or negate the passage">Disputes it</span>`;

/** Offsets count code points in the whole post, while a string's indexes count UTF-16 units in the excerpt. */
export function PostText({ post, passage = [0, 0], changed = [], as = "ins" }) {
  const characters = Array.from(post.text);
  const first = post.text_start ?? 0;
  const last = first + characters.length;
  const cut = (start, end) => characters.slice(Math.max(0, start - first), Math.max(0, end - first)).join("");
  function marked(from, to) {
    const pieces = [];
    let at = from;
    for (const [start, end] of changed.map(([start, end]) => [Math.max(start, from), Math.min(end, to)])) {
      if (end <= start || !cut(start, end)) continue;
      pieces.push(cut(at, start), html`<${as}>${cut(start, end)}<//>`);
      at = end;
    }
    return [...pieces, cut(at, to)];
  }
  const [start, end] = passage;
  const unseen = changed.filter(([from, to]) => to > from && (to <= first || from >= last));
  return html`<p class="text" dir="auto">
    ${first > 0 && "…"}${marked(first, start)}${end > start && html`<mark>${marked(start, end)}</mark>`}
    ${marked(end, last)}${last < post.text_length && "…"}
    ${unseen.map(([, , words]) => html` <${as}>${words}<//> …`)}
    ${!post.text && html`<span class="muted">No text of its own</span>`}
  </p>`;
}

export const CopyText = ({ post, match }) => html`<${PostText} post=${post} passage=${match && [match.start, match.end]}
  changed=${match?.changes.map((change) => [change.start, change.end, change.added])} />`;

const SourceText = ({ match }) => html`<${PostText} post=${match.source} as="del"
  passage=${[match.source_start, match.source_end]}
  changed=${match.changes.map((change) => [change.source_start, change.source_end, change.removed])} />`;

export const Byline = ({ post, children }) => html`<p class="byline">
  ${children}
  <${AccountLink} name=${post.author} />
  <${Moment} at=${post.at} />
  ${
    post.post_id != null &&
    (isReport
      ? html`<bdi class="id">${post.post_id}</bdi>`
      : html`<a class="id" href=${linkTo("posts", post.post_id)}><bdi>${post.post_id}</bdi></a>`)
  }
  ${/^https?:\/\//i.test(post.url) && html`<a href=${post.url} target="_blank" rel="noopener noreferrer">Open ↗</a>`}
  ${Object.entries(post.columns ?? {}).map(([name, value]) => html`<bdi class="column">${name}: ${value}</bdi>`)}
</p>`;

export const Post = ({ post, children }) => html`<article class="post">
  <${Byline} post=${post}>${children}<//><${PostText} post=${post} />
</article>`;

/** The post that a page is about. `children` go into its byline. */
export const LeadPost = ({ post, children }) => html`<article class="lead">
  <${PostText} post=${post} /><${Byline} post=${post}>${children}<//>
</article>`;

export const SearchLink = ({ text }) =>
  !isReport && html`<a class="button" href=${linkTo("search", null, { text })}>Search or watch this text</a>`;

/** The times show no direction between two accounts' posts at one instant. A repost has its direction anyway. */
export const isTie = (post, match) =>
  match.lag_seconds === 0 && !match.same_author && !post.is_repost && !match.source_is_repost;

export const isOutside = (match) => match.source_is_repost && match.source_id === match.origin_id;

export const Outside = ({ author }) =>
  html`<span>Original${author != null && html` by <${Author} name=${author} />`} is outside the data</span>`;

function SourceBadge({ post, match, tiedAt }) {
  if (match.source_is_repost)
    return html`<${Badge} kind="repost" />${isOutside(match) && html`<${Outside} author=${match.source_repost_author} />`}`;
  if (tiedAt && match.source.at === tiedAt) return html`<${Badge} kind="tied">Tied for first<//>`;
  if (isTie(post, match)) return html`<${Badge} kind="tied">At the same time<//>`;
  if (match.source_id === match.origin_id) return html`<${Badge} kind="first">Earliest seen<//>`;
  return html`<${Badge} kind="plain">Source<//>`;
}

function CopyBadge({ post, match, label, tiedAt }) {
  if (label) return html`<${Badge} kind="plain">${label}<//>`;
  if (isTie(post, match))
    return html`<${Badge} kind="tied">${post.at === tiedAt ? "Tied for first" : "At the same time"}<//>
      <span>The times do not show who was first</span>`;
  const isRepeat = !post.is_repost && (post.is_repeat || match.same_author);
  return html`<${Badge} kind=${isRepeat ? "plain" : post.kind}>${isRepeat ? "Repeat" : undefined}<//>`;
}

/** A copy beside its source. `tiedAt` is the cascade's first instant, where several accounts posted at it. */
export const Comparison = ({ post, match, label, tiedAt }) => html`<div class="pair">
  <article class="post source">
    <${Byline} post=${match.source}><${SourceBadge} post=${post} match=${match} tiedAt=${tiedAt} /><//>
    <${SourceText} match=${match} />
  </article>
  <article class="post copy">
    <${Byline} post=${post}>
      <${CopyBadge} post=${post} match=${match} label=${label} tiedAt=${tiedAt} />
      ${(match.disputes || post.disputes) && html`<${DisputeBadge} />`}
      ${match.lag_seconds >= 1 && html`<span class="lag">${duration(match.lag_seconds)} later</span>`}
    <//>
    <${CopyText} post=${post} match=${match} />
  </article>
</div>`;

export const HighlightKey = () => html`<mark>shared passage</mark> <del>removed</del> <ins>added</ins>`;

// Posts, with the shared passage highlighted and the changed words marked.

import { isReport } from "../data/report.js";
import { duration, toSecond } from "../format.js";
import { html } from "../libraries.js";
import { linkTo } from "../route.js";

const KINDS = { exact: "Exact copy", near: "Edited copy", partial: "Copied passage", repost: "Repost" };

export const Badge = ({ kind, children }) => html`<span class="badge ${kind}">${children ?? KINDS[kind]}</span>`;

/** Isolated, so that a right-to-left name cannot reorder what is around it. */
export const Author = ({ name }) => name != null && html`<bdi class="author">${name}</bdi>`;

export const Moment = ({ at }) => at && html`<time datetime=${at}>${toSecond(at)}</time>`;

/** Offsets count code points in the whole post, while a string's indexes count UTF-16 units in the excerpt. */
export function PostText({ post, passage = [0, 0], changed = [], as = "ins" }) {
  const characters = Array.from(post.text);
  const first = post.text_start ?? 0;
  const last = first + characters.length;
  const cut = (start, end) => characters.slice(Math.max(0, start - first), Math.max(0, end - first)).join("");
  const inside = [];
  let at = passage[0];
  for (const [start, end] of changed.filter(([start, end]) => end > start && start < last)) {
    inside.push(cut(at, start), html`<${as}>${cut(start, end)}<//>`);
    at = end;
  }
  inside.push(cut(at, passage[1]));
  return html`<p class="text" dir="auto">
    ${first > 0 && "…"}${cut(first, passage[0])}${passage[1] > passage[0] && html`<mark>${inside}</mark>`}
    ${cut(passage[1], last)}${last < post.text_length && "…"}
    ${!post.text && html`<span class="muted">No text of its own</span>`}
  </p>`;
}

export const CopyText = ({ post, match }) => html`<${PostText} post=${post} passage=${match && [match.start, match.end]}
  changed=${match?.changes.map((change) => [change.start, change.end])} />`;

const SourceText = ({ match }) => html`<${PostText} post=${match.source} as="del"
  passage=${[match.source_start, match.source_end]}
  changed=${match.changes.map((change) => [change.source_start, change.source_end])} />`;

export const Byline = ({ post, children }) => html`<p class="byline">
  ${children}
  <${Author} name=${post.author} />
  <${Moment} at=${post.at} />
  ${
    post.post_id != null &&
    (isReport
      ? html`<bdi class="id">${post.post_id}</bdi>`
      : html`<a class="id" href=${linkTo("posts", post.post_id)}><bdi>${post.post_id}</bdi></a>`)
  }
  ${/^https?:\/\//i.test(post.url) && html`<a href=${post.url} target="_blank" rel="noopener noreferrer">Open ↗</a>`}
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

/** A copy beside its source. */
export const Comparison = ({
  post,
  match,
  label,
  fromOrigin = match.source_id === match.origin_id,
}) => html`<div class="pair">
  <article class="post source">
    <${Byline} post=${match.source}>
      <${Badge} kind=${fromOrigin ? "first" : "plain"}>${fromOrigin ? "Earliest seen" : "Source"}<//>
    <//>
    <${SourceText} match=${match} />
  </article>
  <article class="post copy">
    <${Byline} post=${post}>
      <${Badge} kind=${post.kind ?? "plain"}>${label}<//>
      ${match.lag_seconds >= 1 && html`<span class="lag">${duration(match.lag_seconds)} later</span>`}
      ${match.same_author && html`<span>same author</span>`}
    <//>
    <${CopyText} post=${post} match=${match} />
  </article>
</div>`;

export const HighlightKey = () => html`<mark>shared passage</mark> <del>removed</del> <ins>added</ins>`;

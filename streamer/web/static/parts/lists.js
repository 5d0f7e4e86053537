// Cascades and topics as rows of a list.

import { counted, number, toMinute } from "../format.js";
import { html } from "../libraries.js";
import { linkTo } from "../route.js";
import { Sparkline } from "./charts.js";
import { Author, Badge } from "./posts.js";

export const Rows = ({ children }) => html`<ol class="rows">${children}</ol>`;

function spreadOf({ copies, reposts, repeats, variants, authors }) {
  return [
    copies && counted(copies, "copy", "copies"),
    reposts && counted(reposts, "repost"),
    repeats && counted(repeats, "repeat"),
    variants > 1 && counted(variants, "wording"),
    authors && counted(authors, "account"),
  ].filter(Boolean);
}

export const CascadeRow = ({ cascade, gained, sizes }) => html`<li>
  <a class="row" href=${linkTo("cascades", cascade.cascade_id)}>
    <span class="amount">
      <b>${gained ? `+${number(gained)}` : number(cascade.size)}</b>
      <small>${gained < cascade.size - 1 ? `to ${number(cascade.size)}` : "posts"}</small>
    </span>
    <span class="about">
      <span class="passage" dir="auto">${cascade.text}</span>
      <span class="facts">
        ${
          (cascade.first_at || cascade.origin_author) &&
          html`<span>
          Earliest seen <${Author} name=${cascade.origin_author} /> ${cascade.first_at && toMinute(cascade.first_at)}
        </span>`
        }
        <span>${spreadOf(cascade).join(" · ")}</span>
      </span>
    </span>
    ${sizes && html`<${Sparkline} values=${sizes} tone="copies" />`}
  </a>
</li>`;

export const CascadeRows = ({ cascades }) =>
  html`<${Rows}>${cascades.map((cascade) => html`<${CascadeRow} key=${cascade.cascade_id} cascade=${cascade} />`)}<//>`;

export const Terms = ({ terms }) => terms.map((term, at) => html`${at > 0 && ", "}<bdi>${term}</bdi>`);

function strengthOf({ burst, distinct_texts: texts, distinct_authors: authors, live }) {
  const counts = [counted(texts, "distinct text"), authors && counted(authors, "account")].filter(Boolean);
  return `${number(Math.round(burst))}× normal · ${counts.join(", ")}${live ? "" : " at its peak"}`;
}

export const TopicRows = ({ topics }) => html`<${Rows}>
  ${topics.map(
    (topic) => html`<li key=${topic.topic_id}>
    <a class="row" href=${linkTo("topics", topic.topic_id)}>
      <span class="amount"><b>${number(topic.posts)}</b><small>posts</small></span>
      <span class="about">
        <span class="passage terms"><${Terms} terms=${topic.terms.slice(0, 6)} /></span>
        <span class="facts">
          ${topic.live && html`<${Badge} kind="live">Active<//>`}
          ${topic.parent_id && html`<${Badge} kind="plain">Part of a story<//>`}
          ${topic.emerged_at && html`<span>Emerged ${toMinute(topic.emerged_at)}</span>`}
          <span>${strengthOf(topic)}</span>
        </span>
      </span>
      <${Sparkline} values=${topic.sizes} tone="posts" />
    </a>
  </li>`,
  )}
<//>`;

// Cascades as rows of a list.

import { counted, number, toMinute } from "../format.js";
import { html } from "../libraries.js";
import { linkTo } from "../route.js";
import { Sparkline } from "./charts.js";
import { Author, Badge, Outside } from "./posts.js";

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

export const TemplateBadge = () => html`<span class="badge plain"
  title="A form that an app fills in, such as a score or a check-in">Template</span>`;

/** A repost gets no credit, and nor does one of several accounts at the same instant. */
function Beginning({ cascade: { origin_is_repost, original_author, tied_origins, origin_author, first_at } }) {
  const when = first_at && toMinute(first_at);
  if (origin_is_repost)
    return html`<${Outside} author=${original_author} />${when && html`<span>First reposted ${when}</span>`}`;
  if (tied_origins)
    return html`<span><b class="author">${number(tied_origins)} accounts tied for first</b> ${when}</span>`;
  return (when || origin_author) && html`<span>Earliest seen <${Author} name=${origin_author} /> ${when}</span>`;
}

/** The figure that the list is ranked by. */
function amountOf(cascade, order, gained) {
  const { size, total_size, copies, authors } = cascade;
  if (gained) return [`+${number(gained)}`, gained < size - 1 ? `to ${number(size)}` : "posts"];
  if (order === "copies") return [number(copies), copies === 1 ? "copy" : "copies"];
  if (order === "authors") return [number(authors), authors === 1 ? "account" : "accounts"];
  return [number(size), size < total_size ? `of ${number(total_size)} posts` : "posts"];
}

export function CascadeRow({ cascade, order, gained, sizes }) {
  const [amount, unit] = amountOf(cascade, order, gained);
  return html`<li>
    <a class="row" href=${linkTo("cascades", cascade.cascade_id)}>
      <span class="amount"><b>${amount}</b><small>${unit}</small></span>
      <span class="about">
        <span class="passage" dir="auto">${cascade.text}</span>
        <span class="facts">
          ${cascade.is_template && html`<${TemplateBadge} />`}
          ${cascade.disputes > 0 && html`<${Badge} kind="disputes">${counted(cascade.disputes, "dispute")}<//>`}
          <${Beginning} cascade=${cascade} />
          ${order === "latest" && cascade.last_at && html`<span class="lag">Last post ${toMinute(cascade.last_at)}</span>`}
          <span>${spreadOf(cascade).join(" · ")}</span>
        </span>
      </span>
      ${sizes?.length > 0 && html`<${Sparkline} values=${sizes} tone="copies" />`}
    </a>
  </li>`;
}

export const CascadeRows = ({ cascades, order }) => html`<${Rows}>
  ${cascades.map((cascade) => html`<${CascadeRow} key=${cascade.cascade_id} cascade=${cascade} order=${order} />`)}
<//>`;

// The tree of a cascade's wordings.

import { counted } from "../format.js";
import { html } from "../libraries.js";
import { Badge, Byline, CopyText, DisputeBadge, isTie } from "./posts.js";

const WIDEST_STEP_PIXELS = 22;
const WIDEST_INDENT_PERCENT = 40;

function Removed({ changes }) {
  const removed = changes.filter((change) => change.removed);
  return (
    removed.length > 0 &&
    html`<p class="byline">Without ${removed.map((change) => html`<del dir="auto">${change.removed}</del>`)}</p>`
  );
}

function descent(first, parent) {
  const [match] = first.matches;
  if (!parent) return match && "from a post that is not shown";
  return match && isTie(first, match) ? `at the same time as №${parent}` : `from №${parent}`;
}

/** The steps narrow as the tree deepens, and each wording also names its parent by number. */
export function WordingTree({ tree }) {
  const numbers = new Map(tree.map(({ variant_id }, at) => [variant_id, at + 1]));
  const depths = new Map();
  for (const { variant_id, parent_id } of tree) depths.set(variant_id, (depths.get(parent_id) ?? -1) + 1);
  const deepest = [...depths.values()].reduce((most, depth) => Math.max(most, depth), 1);
  const step = { width: `min(${WIDEST_STEP_PIXELS}px, ${WIDEST_INDENT_PERCENT / deepest}%)` };
  return html`<ol class="tree">${tree.map(
    ({ variant_id, parent_id, posts, first, tied }) => html`<li key=${variant_id}>
    ${Array.from({ length: depths.get(variant_id) }, () => html`<span class="branch" style=${step} />`)}
    <article class="post">
      <${Byline} post=${tied ? { at: first.at } : first}>
        <span class="lag">№${numbers.get(variant_id)} ${descent(first, numbers.get(parent_id))}</span>
        <${Badge} kind=${first.is_repost ? "repost" : (first.kind ?? "first")}>${counted(posts, "post")}<//>
        ${first.is_repost && html`<span>first seen in a repost</span>`}
        ${tied > 0 && html`<${Badge} kind="tied">${tied} accounts at once<//>`}
        ${first.disputes && html`<${DisputeBadge} />`}
      <//>
      <${CopyText} post=${first} match=${first.matches[0]} />
      <${Removed} changes=${first.matches[0]?.changes ?? []} />
    </article>
  </li>`,
  )}</ol>`;
}

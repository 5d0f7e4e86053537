// One cascade: who had it first, how it spread and changed, and the evidence for each copy.

import { ask, askList, useAnswer, useList } from "../data/answers.js";
import { inReport, isReport, narrowed } from "../data/report.js";
import { counted, duration, number, toMinute, unixTime } from "../format.js";
import { html, useState } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, MOST_CSV_ROWS, matchRow, postRow } from "../parts/csv.js";
import { Card, Choice, Empty, Figures, Heading, Loaded, More } from "../parts/layout.js";
import {
  Author,
  Badge,
  Byline,
  Comparison,
  CopyText,
  HighlightKey,
  LeadPost,
  Post,
  SearchLink,
} from "../parts/posts.js";
import { linkTo } from "../route.js";

const POST_KINDS = [
  ["", "All"],
  ["exact", "Exact"],
  ["near", "Edited"],
  ["partial", "Passage"],
  ["repost", "Reposts"],
];
const FIRST_WORDINGS = 6;
const FIRST_ACCOUNTS = 12;
const DEEPEST_INDENT = 6;

inReport("cascades/*/posts", (page, { kind }) => narrowed(page, "posts", { keep: (post) => !kind || post.kind === kind }));

export function CascadeView({ route, status }) {
  const path = `cascades/${encodeURIComponent(route.id)}`;
  const answer = useAnswer(() => ask(path), path, status.version);
  async function memberRows() {
    const { items } = await askList(`${path}/posts`, "posts", { kind: route.query.kind, limit: MOST_CSV_ROWS });
    return items.map((post) => ({ ...postRow(post), kind: post.kind, ...post.matches.map(matchRow)[0] }));
  }
  return html`<${Loaded} answer=${answer}>${(cascade) => html`
    <${Heading} title="Cascade" note=${lifeOf(cascade)}>
      <${SearchLink} text=${cascade.text} />
      <${CsvButton} name=${`cascade-${cascade.cascade_id}`} rows=${memberRows} />
    <//>
    <${Origin} cascade=${cascade} />
    <div class="columns"><${Wordings} cascade=${cascade} /><${CascadeAccounts} cascade=${cascade} /></div>
    <${Members} route=${route} path=${path} cascade=${cascade} version=${status.version} />
  `}<//>`;
}

function lifeOf({ size, first_at, last_at }) {
  const seconds = unixTime(last_at) - unixTime(first_at);
  return counted(size, "post") + (seconds > 0 ? ` in ${duration(seconds)}` : "");
}

function Origin({ cascade }) {
  const { growth, size, copies, reposts, repeats, variants, authors } = cascade;
  const origin = {
    post_id: cascade.origin_id,
    author: cascade.origin_author,
    at: cascade.first_at,
    text: cascade.text,
  };
  return html`<${Card}>
    <${LeadPost} post=${origin}><${Badge} kind="first">Earliest seen<//><//>
    <${Figures} figures=${[
      ["Posts", size],
      ["Copies", copies],
      ["Reposts", reposts],
      authors > 0 && ["Repeats", repeats, "by the same account"],
      ["Wordings", variants],
      authors > 0 && ["Accounts", authors],
    ]} />
    ${
      growth?.times.length > 1 &&
      html`<${TimeChart} label="The cascade's size over time" times=${growth.times.map(unixTime)}
      series=${[{ label: "Posts so far", tone: "copies", stepped: true, values: growth.sizes }]} />`
    }
  <//>`;
}

function Wordings({ cascade: { tree, variants } }) {
  const [all, setAll] = useState(false);
  const depths = new Map();
  for (const { variant_id, parent_id } of tree) depths.set(variant_id, (depths.get(parent_id) ?? -1) + 1);
  const shown = all ? tree : tree.slice(0, FIRST_WORDINGS);
  const share = tree.length < variants ? `These are the ${tree.length} most posted of ${number(variants)}.` : "";
  const note = `Each stands under the one it was made from. ${share}`;
  return html`<${Card} title="Wordings" note=${variants > 1 ? note : "Every post has the same words"}>
    <ol class="tree">${shown.map(
      ({ variant_id, posts, first }) => html`<li key=${variant_id}>
      ${Array.from({ length: Math.min(depths.get(variant_id), DEEPEST_INDENT) }, () => html`<span class="branch" />`)}
      <article class="post">
        <${Byline} post=${first}><${Badge} kind=${first.kind ?? "first"}>${counted(posts, "post")}<//><//>
        <${CopyText} post=${first} match=${first.matches[0]} />
        <${Removed} changes=${first.matches[0]?.changes ?? []} />
      </article>
    </li>`,
    )}</ol>
    <${More} onClick=${shown.length < tree.length && (() => setAll(true))} />
  <//>`;
}

function Removed({ changes }) {
  const removed = changes.filter((change) => change.removed);
  return (
    removed.length > 0 &&
    html`<p class="byline">Without ${removed.map((change) => html`<del dir="auto">${change.removed}</del>`)}</p>`
  );
}

function CascadeAccounts({ cascade: { accounts, accounts_from, size } }) {
  const [all, setAll] = useState(false);
  const shown = all ? accounts : accounts.slice(0, FIRST_ACCOUNTS);
  if (!accounts.length) return null;
  const among = accounts_from < size ? `in the first ${number(accounts_from)} posts` : "";
  return html`<${Card} title="Accounts" note=${`The most active ${among}`}>
    <table>
      <thead><tr><th>Account</th><th>First post</th><th class="numeric">Posts</th></tr></thead>
      <tbody>${shown.map(
        ({ author, first_at, posts }) => html`<tr key=${author}>
        <td><a href=${linkTo("accounts", null, { author })}><${Author} name=${author} /></a></td>
        <td class="muted">${first_at && toMinute(first_at)}</td><td class="numeric">${number(posts)}</td>
      </tr>`,
      )}</tbody>
    </table>
    <${More} onClick=${shown.length < accounts.length && (() => setAll(true))} />
  <//>`;
}

function Members({ route, path, cascade, version }) {
  const { kind } = route.query;
  const list = useList(`${path}/posts`, "posts", { kind }, version, 15);
  const choice = html`<${Choice} route=${route} name="kind" label="Kind of copy" chosen=${kind} options=${POST_KINDS} />`;
  return html`<${Card} title="Each copy beside its source" note=${html`<${HighlightKey} />`} action=${choice}>
    <${Loaded} answer=${list}>${({ items }) => html`
      ${items
        .filter((post) => post.post_id !== cascade.origin_id)
        .map((post) =>
          post.matches.length
            ? html`<${Comparison} key=${post.post_id} post=${post} match=${post.matches[0]} />`
            : html`<${Post} key=${post.post_id} post=${post}><${Badge} kind="plain">Its source is no longer held<//><//>`,
        )}
      ${!items.length && html`<${Empty}>No post of this kind. Choose another.<//>`}
      ${
        isReport &&
        !list.showMore &&
        (kind || items.length < cascade.size) &&
        html`<${Empty}>
        A report holds the first posts of each cascade. The tables beside it have them all.
      <//>`
      }
    `}<//>
    <${More} onClick=${list.showMore} />
  <//>`;
}

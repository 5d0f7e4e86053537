// One cascade: who had it first, how it spread and changed, and the evidence for each copy.

import { ask, useAnswer, useList } from "../data/answers.js";
import { held, inReport, isReport } from "../data/report.js";
import { counted, duration, number, toMinute, unixTime } from "../format.js";
import { html } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, listRows, matchRow, postRow } from "../parts/csv.js";
import { Echoes } from "../parts/echoes.js";
import { Card, Choice, Empty, Figures, Heading, Loaded, Table } from "../parts/layout.js";
import { Listed, PartEnd } from "../parts/listed.js";
import { TemplateBadge } from "../parts/lists.js";
import {
  AccountLink,
  Badge,
  Comparison,
  HighlightKey,
  LeadPost,
  Moment,
  Outside,
  Post,
  PostText,
  SearchLink,
} from "../parts/posts.js";
import { WordingTree } from "../parts/wordings.js";
import { useKept } from "../route.js";

const STANDINGS = [
  ["", "All"],
  ["copies", "Copies"],
  ["repeats", "Repeats"],
  ["reposts", "Reposts"],
  ["edits", "Edits"],
  ["disputes", "Disputes"],
];
const FIRST_WORDINGS = 6;
const FIRST_ACCOUNTS = 12;

inReport("cascades/*/posts", ({ posts, lists }, { only }) => {
  const { places, total } = Object.hasOwn(lists, only || "all") ? lists[only || "all"] : { places: [], total: 0 };
  return { posts: places.map((place) => posts[place]), total };
});

/** A report lists more cascades than it has room to show in full. */
function summaryOf(id) {
  const listed = held("cascades").cascades.find((cascade) => cascade.cascade_id === id);
  return listed && { ...listed, isSummary: true };
}

export function CascadeView({ route, status }) {
  const path = `cascades/${encodeURIComponent(route.id)}`;
  const [wordings, setWordings] = useKept("wordings", FIRST_WORDINGS);
  const [accounts, setAccounts] = useKept("accounts", FIRST_ACCOUNTS);
  const load = async () =>
    (isReport && !held(`cascades/${route.id}`) && summaryOf(route.id)) || ask(path, { wordings, accounts });
  const answer = useAnswer(load, path, `${status.version} ${wordings} ${accounts}`);
  return html`<${Loaded} answer=${answer}>${(cascade) =>
    cascade.isSummary
      ? html`<${Heading} title="Cascade" note=${lifeOf(cascade)} /><${Origin} cascade=${cascade} />
        <${Card}><${Empty}>This report has no room for its posts. The tables beside it have them all.<//><//>`
      : html`<${Whole} route=${route} path=${path} cascade=${cascade} status=${status}>
        <${Wordings} cascade=${cascade} limit=${wordings} setLimit=${setWordings} />
        <${CascadeAccounts} path=${path} cascade=${cascade} limit=${accounts} setLimit=${setAccounts} />
      <//>`}<//>`;
}

function memberRow(post) {
  const { kind, is_repost, is_repeat, disputes } = post;
  return { ...postRow(post), kind, is_repost, is_repeat, ...post.matches.map(matchRow)[0], disputes };
}

function Whole({ route, path, cascade, status, children }) {
  const { only } = route.query;
  const list = useList(`${path}/posts`, "posts", { only }, status.version, 15);
  const choice = html`<${Choice} route=${route} name="only" label="Which posts" chosen=${only} options=${STANDINGS} />`;
  const name = ["cascade", cascade.cascade_id, only].filter(Boolean).join("-");
  return html`
    <${Heading} title="Cascade" note=${lifeOf(cascade)}>
      <${SearchLink} text=${cascade.text} /><${CsvButton} name=${name} list=${list} toRow=${memberRow} />
    <//>
    <${Origin} cascade=${cascade} />
    <div class="columns">${children}</div>
    <${Echoes} of="cascades" id=${cascade.cascade_id} status=${status} />
    <${Card} title="Each copy beside its source" note=${html`<${HighlightKey} />`} action=${choice}>
      <${Listed} list=${list} noun="post" empty="It has no post of this kind.">
        ${(posts) => posts.map((post) => html`<${Member} key=${post.post_id} post=${post} cascade=${cascade} />`)}
      <//>
    <//>`;
}

function Member({ post, cascade }) {
  const tiedAt = cascade.tied_origins ? cascade.first_at : undefined;
  if (post.matches.length) return html`<${Comparison} post=${post} match=${post.matches[0]} tiedAt=${tiedAt} />`;
  if (post.post_id !== cascade.origin_id)
    return html`<${Post} post=${post}><${Badge} kind="plain">Its source is no longer held<//><//>`;
  return html`<${Post} post=${post}><${OriginBadge} cascade=${cascade} /><//>`;
}

function lifeOf({ size, first_at, last_at }) {
  const seconds = unixTime(last_at) - unixTime(first_at);
  return counted(size, "post") + (seconds > 0 ? ` in ${duration(seconds)}` : "");
}

function OriginBadge({ cascade: { origin_is_repost, original_author, tied_origins } }) {
  if (origin_is_repost) return html`<${Outside} author=${original_author} /><${Badge} kind="repost">First repost<//>`;
  return tied_origins ? html`<${Badge} kind="tied">Tied for first<//>` : html`<${Badge} kind="first">Earliest seen<//>`;
}

/** Every account that posted at the first instant stands level with the others. */
function Tie({ cascade: { text, tied_origins, first_at, accounts = [] } }) {
  const named = accounts.filter((account) => account.tied_first).slice(0, FIRST_ACCOUNTS);
  return html`<article class="lead">
    <${PostText} post=${{ text }} />
    <p class="byline">
      <${Badge} kind="tied">${number(tied_origins)} accounts tied for first<//>
      ${named.map(({ author }) => html`<${AccountLink} name=${author} />`)}
      ${named.length > 0 && named.length < tied_origins && html`<span>and ${number(tied_origins - named.length)} more</span>`}
      <${Moment} at=${first_at} />
    </p>
  </article>`;
}

function Origin({ cascade }) {
  const { growth, size, copies, reposts, repeats, variants, authors, disputes, first_dispute_at } = cascade;
  const { origin_id: post_id, origin_author: author, first_at: at, origin_url: url, text } = cascade;
  return html`<${Card}>
    ${cascade.is_template && html`<p class="byline note"><${TemplateBadge} /> This looks like a form that an app fills in.</p>`}
    ${
      cascade.tied_origins
        ? html`<${Tie} cascade=${cascade} />`
        : html`<${LeadPost} post=${{ post_id, author, at, url, text }}><${OriginBadge} cascade=${cascade} /><//>`
    }
    <${Figures} figures=${[
      ["Posts", size],
      ["Copies", copies, cascade.tied_origins > 0 && `${number(cascade.tied_origins - 1)} of them tied for first`],
      ["Reposts", reposts, cascade.origin_is_repost && "after the first"],
      authors > 0 && ["Repeats", repeats, "by the same account"],
      disputes > 0 && [
        "Disputes",
        disputes,
        `of these posts${first_dispute_at ? `, from ${toMinute(first_dispute_at)}` : ""}`,
      ],
      ["Wordings", variants],
      authors > 0 && ["Accounts", authors],
    ]} />
    ${
      growth?.times.length > 1 &&
      html`<${TimeChart} label="The cascade's size over time" times=${growth.times.map(unixTime)} series=${[
        { label: "Posts so far", tone: "copies", stepped: true, dotted: true, values: growth.sizes },
        ...(disputes ? [{ label: "Disputes so far", tone: "posts", stepped: true, values: growth.disputes }] : []),
      ]} />`
    }
  <//>`;
}

function Wordings({ cascade, limit, setLimit }) {
  const { tree, variants } = cascade;
  const note = variants > 1 ? "Each stands under the closest one before it" : "Every post has the same words";
  return html`<${Card} title="Wordings" note=${note}>
    <${WordingTree} tree=${tree.slice(0, limit)} />
    <${PartEnd} noun="wording" items=${tree} total=${variants} catching_up=${cascade.catching_up} ...${{ limit, setLimit }} />
  <//>`;
}

const ACCOUNT_COLUMNS = [
  {
    label: "Account",
    cell: ({ author, tied_first }) =>
      html`<${AccountLink} name=${author} /> ${tied_first && html`<small>tied</small>`}`,
  },
  { label: "First post", cell: ({ first_at }) => first_at && html`<small>${toMinute(first_at)}</small>` },
  { label: "Posts", numeric: true, cell: ({ posts }) => number(posts) },
];

function CascadeAccounts({ path, cascade, limit, setLimit }) {
  const { accounts, authors, cascade_id, tied_origins } = cascade;
  if (!accounts.length) return null;
  const rows = async () => listRows({ items: (await ask(path, { accounts: authors })).accounts, total: authors });
  return html`<${Card} title="Accounts" note=${tied_origins ? "Those tied for first, then the most active" : "The most active first"}
    action=${html`<${CsvButton} name=${`cascade-${cascade_id}-accounts`} rows=${rows} label="Save accounts" />`}>
    <${Table} columns=${ACCOUNT_COLUMNS} rows=${accounts.slice(0, limit)} name=${(account) => account.author} />
    <${PartEnd} noun="account" items=${accounts} total=${authors} catching_up=${cascade.catching_up} ...${{ limit, setLimit }} />
  <//>`;
}

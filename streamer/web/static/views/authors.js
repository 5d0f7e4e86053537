// Every account, and one account: what it began, whom it copied, and who copied it.

import { ask, useAnswer, useList } from "../data/answers.js";
import { canOpen, inReport, isReport, leadingPart, narrowed } from "../data/report.js";
import { duration, number, toMinute } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, cascadeRow } from "../parts/csv.js";
import { ColumnFilter, TimeRange } from "../parts/filters.js";
import { FoundPosts, foundPostRow } from "../parts/found_posts.js";
import { Card, Choice, Empty, Figures, Heading, Loaded, Table } from "../parts/layout.js";
import { Listed, PartEnd } from "../parts/listed.js";
import { CascadeRows } from "../parts/lists.js";
import { AccountLink, Author } from "../parts/posts.js";
import { linkTo, useKept } from "../route.js";

export const AUTHOR_PAGES = [{ view: "authors", label: "Accounts", list: AuthorsView, one: AuthorView }];

const ORDERS = [
  ["was_copied", "Most copied"],
  ["originated", "Began most"],
  ["copies", "Copied most"],
  ["posts", "Posted most"],
];
const COUNTS = [
  ["originated", "Began", "texts that were posted again"],
  ["tied_first", "Tied for first", "with other accounts"],
  ["was_copied", "Was copied", "by others' own posts"],
  ["copies", "Copies", "of others' words"],
  ["repeats", "Repeats", "of its own"],
  ["reposts", "Reposts"],
  ["posts", "Posts"],
];
const FIRST_PARTNERS = 8;

inReport("authors", (page, { order }) =>
  leadingPart(narrowed(page, "authors", { rank: (one) => one[order] }), "authors"),
);

function AuthorsView({ route, status }) {
  const { order = "was_copied", since, until, where } = route.query;
  const list = useList("authors", "authors", { order, ...(!isReport && { since, until, where }) }, status.version);
  const columns = [
    { label: "Account", cell: ({ author }) => html`<${AccountLink} name=${author} />` },
    ...COUNTS.map(([name, label]) => ({
      label,
      numeric: true,
      chosen: name === order,
      minor: name !== order && name !== "posts",
      cell: (one) => number(one[name]),
    })),
  ];
  return html`
    <${Heading} title="Accounts" note="Reposts and ties earn no credit. What an account began includes texts that only it repeated.">
      <${CsvButton} name="authors" list=${list} />
    <//>
    <div class="filters">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${ORDERS} />
      ${!isReport && html`<${TimeRange} route=${route} status=${status} /><${ColumnFilter} route=${route} status=${status} />`}
    </div>
    <${Card}>
      <${Listed} list=${list} noun="account"
        empty=${since || until || where ? "No account has a post that fits these filters." : "No post here names its author."}>
        ${(authors) => html`<${Table} columns=${columns} rows=${authors} name=${(one) => one.author} />`}
      <//>
    <//>`;
}

function AuthorView({ route, status }) {
  const path = `authors/${encodeURIComponent(route.id)}`;
  const [limit, setLimit] = useKept("partners", FIRST_PARTNERS);
  const answer = useAnswer(() => ask(path, { partners: limit }), path, `${status.version} ${limit}`);
  const unfolding = { limit, setLimit };
  return html`<${Loaded} answer=${answer}>${(account) => html`
    <${Heading} title=${account.author} note=${lifeOf(account)}>
      ${
        account.group_id &&
        canOpen(`groups/${account.group_id}`) &&
        html`<a class="button" href=${linkTo("groups", account.group_id)}>Its group</a>`
      }
      <a class="button" href=${linkTo("accounts", null, { author: account.author })}>Who posts with it</a>
    <//>
    <${Card}><${Figures} figures=${COUNTS.map(([name, label, note]) => [label, account[name], note])} /><//>
    <div class="columns">
      <div>
        <${Began} author=${account.author} version=${status.version} />
        <${AuthorPosts} author=${account.author} version=${status.version} />
      </div>
      <div>
        <${Partners} title="Whom it copied" side="copied_from" account=${account} ...${unfolding} empty="It copied and reposted nobody." />
        <${Partners} title="Who copied it" side="copied_by" account=${account} ...${unfolding} empty="Nobody copied or reposted it." />
      </div>
    </div>
  `}<//>`;
}

const lifeOf = ({ first_at, last_at, columns }) =>
  [
    first_at && `Posts from ${toMinute(first_at)} to ${toMinute(last_at)} UTC`,
    ...Object.entries(columns).map(([name, value]) => `usual ${name}: ${value}`),
  ]
    .filter(Boolean)
    .join(" · ");

function Began({ author, version }) {
  const list = useList("cascades", "cascades", { author }, version, 5);
  return html`<${Card} title="What it began" note="Alone, or tied for first"
    action=${html`<${CsvButton} name="began" list=${list} toRow=${cascadeRow} />`}>
    <${Listed} list=${list} noun="cascade" empty="It began no cascade.">
      ${(cascades) => html`<${CascadeRows} cascades=${cascades} />`}
    <//>
  <//>`;
}

function AuthorPosts({ author, version }) {
  const list = useList("posts", "posts", { author }, version, 10);
  return html`<${Card} title="Its posts" note="The newest first"
    action=${html`<${CsvButton} name="posts" list=${list} toRow=${foundPostRow} />`}>
    <${FoundPosts} list=${list} empty="It has no post here." />
  <//>`;
}

const PARTNER_COLUMNS = [
  {
    label: "Account",
    cell: ({ author, outside_data }) =>
      outside_data
        ? html`<${Author} name=${author} /> <small>outside the data</small>`
        : html`<${AccountLink} name=${author} />`,
  },
  { label: "Copies", numeric: true, cell: (one) => number(one.copies) },
  { label: "Reposts", numeric: true, cell: (one) => number(one.reposts) },
  { label: "Median delay", numeric: true, cell: ({ median_lag_seconds: lag }) => lag != null && duration(lag) },
];

function Partners({ title, side, account, empty, limit, setLimit }) {
  const partners = account[side];
  if (!partners.length) return html`<${Card} title=${title}><${Empty}>${empty}<//><//>`;
  return html`<${Card} title=${title}>
    <${Table} columns=${PARTNER_COLUMNS} rows=${partners.slice(0, limit)} name=${(one) => one.author} />
    <${PartEnd} noun="account" items=${partners} total=${account[`${side}_total`]} ...${{ limit, setLimit }} />
  <//>`;
}

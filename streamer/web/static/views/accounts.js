// Accounts that post or repost the same thing within a fixed interval, and the posts that show it.

import { ask, askList, useAnswer, useList, useTicks } from "../data/answers.js";
import { inReport, isReport } from "../data/report.js";
import { counted, duration, number, toMinute, unixTime } from "../format.js";
import { html, useEffect, useRef } from "../libraries.js";
import { CsvButton, listRows, postRow } from "../parts/csv.js";
import { Card, Empty, Heading, Loaded } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { NetworkGraph } from "../parts/network.js";
import { Author, Post } from "../parts/posts.js";
import { linkTo, linkWith } from "../route.js";

const DRAWN_EDGES = 400;
const LISTED_EDGES = 100;
const LISTED_PAIRS = 20;
const NETWORKS = {
  passage: { label: "Same text", did: "posted the same text", noun: "text", file: "accounts" },
  repost: { label: "Same repost", did: "reposted the same post", noun: "repost", file: "co_reposts" },
};

const isBetween = (edge, { source, target }) =>
  (edge.source === source && edge.target === target) || (edge.source === target && edge.target === source);

inReport("accounts", (networks, { signal = "passage", thinned, author }) => {
  const { page, drawn, links } = networks[signal];
  if (!author) return thinned ? { ...page, edges: drawn } : page;
  const edges = [...page.edges, ...drawn.filter((edge) => !page.edges.some((other) => isBetween(other, edge)))];
  const total = new Map(links).get(author) ?? (page.next ? null : 0);
  const own = edges.filter((edge) => edge.source === author || edge.target === author);
  return { ...page, edges: own, total, among: total === null ? edges.length : undefined };
});
inReport("accounts/edge", (networks, { signal = "passage", ...ends }) =>
  networks[signal].find((edge) => isBetween(edge, ends)),
);

const edgeRow = (edge) => ({ ...edge, example_ids: edge.example_ids.flat() });
const pairRows = (pair, index) => pair.map((post) => ({ pair: index + 1, ...postRow(post) }));

export function AccountsView({ route, status }) {
  const { author, source, target } = route.query;
  const signal = Object.hasOwn(NETWORKS, route.query.signal) ? route.query.signal : "passage";
  const network = NETWORKS[signal];
  // The server refreshes the network in its own time, so the store's version does not say when to ask again.
  const ticks = useTicks(!isReport && !status.paused);
  const list = useList("accounts", "edges", { signal, author }, ticks, LISTED_EDGES);
  const { interval, min_weight } = list.data ?? {};
  const note =
    interval &&
    `Linked when they ${network.did} within ${interval} of each other, at least ${counted(min_weight, "time")}. ` +
      "This counts, and does not test against chance: Groups does.";
  const opened = source && target && { signal, source, target };
  const openedRows = async () =>
    listRows(await askList("accounts/edge", "examples", { ...opened, whole: true }), pairRows);
  return html`
    <${Heading} title=${author ? `Accounts linked to ${author}` : "Accounts that post together"} note=${note}>
      ${author && html`<a class="button" href=${linkTo("accounts", null, { signal })}>Whole network</a>`}
      ${
        opened
          ? html`<${CsvButton} key="edge" name="link-posts" rows=${openedRows} />`
          : html`<${CsvButton} key="network" name=${network.file} list=${list} toRow=${edgeRow} />`
      }
    <//>
    <div class="filters"><nav class="choice" aria-label="What links them">
      ${Object.entries(NETWORKS).map(
        ([value, { label }]) => html`<a key=${value} href=${linkTo("accounts", null, { signal: value, author })}
          aria-current=${value === signal ? "true" : undefined}>${label}</a>`,
      )}
    </nav></div>
    <${Loaded} answer=${list}>${(page) =>
      page.pending || page.total === 0
        ? html`<${Card}><${Empty}><${NoLinks} page=${page} author=${author} signal=${signal} /><//><//>`
        : html`<${Links} route=${route} list=${list} signal=${signal} version=${ticks} />`}<//>
    ${opened && html`<${EdgePosts} ends=${opened} version=${`${status.version} ${list.data?.total}`} />`}`;
}

function NoLinks({ page, author, signal }) {
  if (page.pending) return "Working out the network. On a large store this takes some seconds.";
  if (!page.has_authors) return "No linked accounts. This needs posts with authors and times.";
  const other = signal === "passage" ? "repost" : "passage";
  return html`${author ? html`<${Author} name=${author} /> has no such link.` : "No two accounts are linked in this way."}
    ${" "}See who <a href=${linkTo("accounts", null, { signal: other, author })}>${NETWORKS[other].did}</a>, or
    the <a href="#/groups">groups</a>, which need no interval.`;
}

function Links({ route, list, signal, version }) {
  const { author } = route.query;
  const { noun } = NETWORKS[signal];
  const query = { signal, author, thinned: true, limit: DRAWN_EDGES };
  const picture = useAnswer(() => ask("accounts", query), query, version);
  const edgeLink = ({ source, target }) => linkWith(route, { source, target });
  const isChosen = (edge) => isBetween(edge, route.query);
  const { edges: drawn = [], total } = picture.data ?? {};
  const share =
    drawn.length === total
      ? counted(total, "link")
      : `${number(drawn.length)} of ${total == null ? "its links" : counted(total, "link")}` +
        (author ? "" : ": each account's strongest");
  return html`<div class="columns">
    <${Card} title="Network" note=${drawn.length > 0 && `${share}. Choose a line for its posts, or an account for its links.`}>
      ${
        drawn.length > 0 &&
        html`<${NetworkGraph} key=${`${signal} ${author}`} edges=${drawn} noun=${noun} isChosen=${isChosen}
          edgeLink=${edgeLink} accountLink=${(name) => linkTo("accounts", null, { signal, author: name })} />`
      }
    <//>
    <${Card} title="Strongest links">
      <${Listed} list=${list} noun="link">${(edges) =>
        html`<ol class="rows scrolling">${edges.map(
          (edge) => html`<li key=${edgeLink(edge)}>
        <a class="row" href=${edgeLink(edge)} aria-current=${isChosen(edge) ? "true" : undefined}>
          <span class="amount"><b>${edge.lower_bound && "≥"}${number(edge.weight)}</b><small>${noun}s</small></span>
          <span class="about">
            <span><${Author} name=${edge.source} /> and <${Author} name=${edge.target} /></span>
            <span class="facts">${toMinute(edge.first_at)} to ${toMinute(edge.last_at)}</span>
          </span>
        </a>
      </li>`,
        )}</ol>`}<//>
    <//>
  </div>`;
}

function EdgePosts({ ends, version }) {
  const list = useList("accounts/edge", "examples", ends, version, LISTED_PAIRS);
  const place = useRef();
  useEffect(() => {
    place.current.scrollIntoView({ block: "nearest" });
    place.current.focus({ preventScroll: true });
  }, [ends.source, ends.target, Boolean(list.data)]);
  return html`<div ref=${place} tabindex="-1">
    <${Card} title=${html`Posts behind <bdi>${ends.source}</bdi> and <bdi>${ends.target}</bdi>`}>
      <${Listed} list=${list} noun=${`shared ${NETWORKS[ends.signal].noun}`}>${(pairs) =>
        pairs.map(
          ([earlier, later]) => html`<div class="pair" key=${`${earlier.post_id} ${later.post_id}`}>
          <${Post} post=${earlier} />
          <${Post} post=${later}><span class="lag">${gapBetween(earlier, later)}</span><//>
        </div>`,
        )}<//>
    <//>
  </div>`;
}

export function gapBetween(earlier, later) {
  const seconds = unixTime(later.at) - unixTime(earlier.at);
  return seconds < 1 ? "At the same time" : `${duration(seconds)} later`;
}

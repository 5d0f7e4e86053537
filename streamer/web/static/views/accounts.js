// Accounts that post the same texts at the same time, and the posts that show it.

import { ask, askList, useAnswer, useTicks } from "../data/answers.js";
import { isReport } from "../data/report.js";
import { counted, duration, number, toMinute, unixTime } from "../format.js";
import { html, useEffect, useRef } from "../libraries.js";
import { CsvButton, MOST_CSV_ROWS } from "../parts/csv.js";
import { Card, Empty, Heading, Loaded } from "../parts/layout.js";
import { NetworkGraph } from "../parts/network.js";
import { Author, Post } from "../parts/posts.js";
import { linkTo, linkWith } from "../route.js";

const DRAWN_EDGES = 400;

export function AccountsView({ route, status }) {
  const { author, source, target } = route.query;
  // The server refreshes the network in its own time, so the store's version does not say when to ask again.
  const ticks = useTicks(!isReport && !status.paused);
  const answer = useAnswer(() => ask("accounts", { strongest: true, author, limit: DRAWN_EDGES }), [author], ticks);
  async function edgeRows() {
    const { items } = await askList("accounts", "edges", { author, limit: MOST_CSV_ROWS });
    return items.map((edge) => ({ ...edge, example_ids: edge.example_ids.flat().join(" ") }));
  }
  const { interval, min_weight } = answer.data ?? {};
  const note =
    interval &&
    `Linked when they posted the same text within ${interval} of each other, ` +
      `for at least ${counted(min_weight, "text")}. Reposts do not count.`;
  return html`
    <${Heading} title=${author ? `Accounts linked to ${author}` : "Accounts that post together"} note=${note}>
      ${author && html`<a class="button" href="#/accounts">Whole network</a>`}
      <${CsvButton} name="accounts" rows=${edgeRows} />
    <//>
    <${Loaded} answer=${answer}>${(page) => html`<${Links} route=${route} page=${page} />`}<//>
    ${source && target && html`<${EdgePosts} source=${source} target=${target} version=${status.version} />`}`;
}

function Links({ route, page: { edges, total, pending } }) {
  if (pending)
    return html`<${Card}><${Empty}>Working out the network. On a large store this takes some seconds.<//><//>`;
  if (!edges.length) {
    return html`<${Card}><${Empty}>
      No linked accounts. This needs posts with authors and times.
      A longer <code>--coordination-interval</code> finds looser groups.
    <//><//>`;
  }
  const chosen = edges.find((edge) => edge.source === route.query.source && edge.target === route.query.target);
  const edgeLink = ({ source, target }) => linkWith(route, { source, target });
  const shown =
    edges.length < total ? `${number(edges.length)} strong links of ${number(total)}` : counted(total, "link");
  return html`<div class="columns">
    <${Card} title="Network" note=${`${shown}. Choose a line for its posts, or an account for its links.`}>
      <${NetworkGraph} key=${route.query.author} edges=${edges} chosen=${chosen} edgeLink=${edgeLink}
        accountLink=${(author) => linkTo("accounts", null, { author })} />
    <//>
    <${Card} title="Strongest links">
      <ol class="rows scrolling">${edges.map(
        (edge) => html`<li key=${edgeLink(edge)}>
        <a class="row" href=${edgeLink(edge)} aria-current=${edge === chosen ? "true" : undefined}>
          <span class="amount"><b>${edge.lower_bound && "≥"}${number(edge.weight)}</b><small>texts</small></span>
          <span class="about">
            <span><${Author} name=${edge.source} /> and <${Author} name=${edge.target} /></span>
            <span class="facts">${toMinute(edge.first_at)} to ${toMinute(edge.last_at)}</span>
          </span>
        </a>
      </li>`,
      )}</ol>
    <//>
  </div>`;
}

function EdgePosts({ source, target, version }) {
  const answer = useAnswer(() => ask("accounts/edge", { source, target }), [source, target], version);
  const place = useRef();
  useEffect(() => {
    place.current.scrollIntoView({ block: "nearest" });
    place.current.focus({ preventScroll: true });
  }, [source, target, Boolean(answer.data)]);
  return html`<div ref=${place} tabindex="-1"><${Loaded} answer=${answer}>${({ examples, weight }) => html`<${Card}
    title=${html`Posts behind <bdi>${source}</bdi> and <bdi>${target}</bdi>`}
    note=${`The first ${examples.length} of ${counted(weight, "shared text")}`}>
    ${examples.map(
      ([earlier, later]) => html`<div class="pair" key=${later.post_id}>
      <${Post} post=${earlier} />
      <${Post} post=${later}><span class="lag">${gapBetween(earlier, later)}</span><//>
    </div>`,
    )}
  <//>`}<//></div>`;
}

function gapBetween(earlier, later) {
  const seconds = unixTime(later.at) - unixTime(earlier.at);
  return seconds < 1 ? "At the same time" : `${duration(seconds)} later`;
}

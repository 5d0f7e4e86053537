// Accounts that act together more than chance, and the evidence for each group.

import { ask, useAnswer, useList, useTicks } from "../data/answers.js";
import { canOpen, inReport, isReport, narrowed } from "../data/report.js";
import { counted, duration, number, toMinute, toSecond, unixTime } from "../format.js";
import { html, useEffect, useRef } from "../libraries.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { TimeRange } from "../parts/filters.js";
import { Card, Choice, Figures, Heading, Loaded } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { Author, Badge, Post } from "../parts/posts.js";
import { TogetherChart } from "../parts/together.js";
import { linkTo, linkWith } from "../route.js";
import { AccountsView, gapBetween } from "./accounts.js";

const GROUP_ORDERS = [
  ["accounts", "Largest"],
  ["surprise", "Least likely"],
  ["latest", "Latest"],
];
const SIGNAL_NAMES = {
  repost: "Same repost",
  reply: "Replies to one post",
  passage: "Same passage",
  link: "Same link",
  hashtags: "Same hashtags",
};
const NO_VERDICT = "Fans, newsrooms and campaigns all do this, so read the posts before you conclude anything.";
const NO_GROUPS = html`No accounts act together more than chance here. The test needs authors, times of day, and other
  accounts' posts to compare with. <a href="#/accounts">Accounts</a> counts plain coincidences.`;

inReport("groups", (page, { order, since, until }) =>
  narrowed(page, "groups", {
    keep: (one) =>
      (!since || Date.parse(one.last_at) >= Date.parse(since)) &&
      (!until || Date.parse(one.first_at) < Date.parse(until)),
    rank: (one) => (order === "latest" ? Date.parse(one.last_at) : one[order]),
  }),
);
inReport("groups/*/posts", ({ page, burst_sizes }, { burst }) =>
  burst == null
    ? page
    : narrowed(page, "posts", { keep: (one) => one.burst === Number(burst), total: burst_sizes[burst] }),
);

const byChance = (expected) => (expected < 0.1 ? "under 0.1" : number(Number(expected.toPrecision(2))));
const period = ({ first_at, last_at }) => `${toMinute(first_at)} to ${toMinute(last_at)}`;
const Signals = ({ signals }) => signals.map((one) => html`<${Badge} key=${one} kind="plain">${SIGNAL_NAMES[one]}<//>`);

/** The server refreshes the groups in its own time, so the store's version does not say when to ask again. */
const useRefreshes = (status) => useTicks(!isReport && !status.paused);

function GroupsView({ route, status }) {
  const { order = "accounts", since, until } = route.query;
  const list = useList("groups", "groups", { order, since, until }, useRefreshes(status));
  const { refreshed_at, searched_since } = list.data ?? {};
  const limits = [
    refreshed_at && `As of ${toSecond(refreshed_at)}; posts have come or gone since.`,
    searched_since && `Only the posts since ${toMinute(searched_since)} were searched: streamer export searches all.`,
  ].filter(Boolean);
  return html`
    <${Heading} title="Groups" note=${`Accounts that act together more than chance. ${NO_VERDICT}`}>
      <${CsvButton} name="groups" list=${list} toRow=${({ authors, ...group }) => group} />
    <//>
    <div class="filters">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${GROUP_ORDERS} />
      <${TimeRange} route=${route} status=${status} />
    </div>
    <${Card}>
      <${Listed} list=${list} noun="group" empty=${since || until ? "No group was active then." : NO_GROUPS}>
        ${(groups) => html`<${GroupRows} groups=${groups} />`}
      <//>
      ${limits.length > 0 && html`<p class="muted">${limits.join(" ")}</p>`}
    <//>`;
}

export const GroupRows = ({ groups }) =>
  html`<ol class="rows">${groups.map((group) => {
    const [Row, others] = [canOpen(`groups/${group.group_id}`) ? "a" : "div", group.accounts - group.authors.length];
    return html`<li key=${group.group_id}><${Row} class="row" href=${Row === "a" ? linkTo("groups", group.group_id) : undefined}>
    <span class="amount"><b>${number(group.accounts)}</b><small>accounts</small></span>
    <span class="about">
      <span>${group.authors.map((name, at) => html`${at > 0 && ", "}<${Author} name=${name} />`)}
        ${others > 0 && ` and ${number(others)} more`}</span>
      <span class="sample" dir="auto">${group.example_text}</span>
      <span class="facts signals"><${Signals} signals=${group.signals} />
        <span>${counted(group.observed, "co-action")} within ${duration(group.within_seconds)}, ${byChance(group.expected)} by chance</span>
        <span>${period(group)}</span>
      </span>
    </span>
  <//></li>`;
  })}</ol>`;

function GroupView({ route, status }) {
  const [path, ticks] = [`groups/${encodeURIComponent(route.id)}`, useRefreshes(status)];
  const answer = useAnswer(() => ask(path), path, ticks);
  return html`<${Loaded} answer=${answer}>${(group) => html`<${GroupPage} route=${route} path=${path} group=${group}
    version=${`${status.version} ${group.posts} ${group.last_at}`} />`}<//>`;
}

function GroupPage({ route, path, group, version }) {
  const burst = /^\d{1,9}$/.test(route.query.burst) ? Number(route.query.burst) : undefined;
  const members = useList(`${path}/members`, "members", {}, version, 10);
  const bursts = useList(`${path}/bursts`, "bursts", {}, version, 10);
  const posts = useList(`${path}/posts`, "posts", { burst }, version, 20);
  const burstLink = (chosen) => linkWith(route, { burst: chosen });
  const accountLink = (name) => (canOpen(`authors/${name}`) ? linkTo("authors", name) : undefined);
  const marks = group.timeline.rows.length;
  const share =
    marks < group.posts
      ? ` It shows ${number(marks)} of ${counted(group.posts, "post")}, by ${number(group.members.length)} of ${counted(group.accounts, "account")}.`
      : "";
  return html`
    <${Heading} title=${`${counted(group.accounts, "account")} that act together more than chance`} note=${NO_VERDICT}>
      <${CsvButton} name="group-members" label="Accounts as CSV" list=${members} />
      <${CsvButton} name="group-posts" label=${burst == null ? "Posts as CSV" : "This burst as CSV"} list=${posts}
        toRow=${(post) => ({ burst: post.burst, signals: post.signals, ...postRow(post) })} />
    <//>
    <${Card}>
      <${Figures} figures=${[
        ["Co-actions", group.observed, `within ${duration(group.within_seconds)}`],
        ["Expected by chance", byChance(group.expected)],
        ["Bursts", group.bursts, `of ${counted(group.posts, "post")}`],
        ["Surprise", group.surprise, html`its median member has p under 10<sup>−${Math.floor(group.surprise)}</sup>`],
      ]} />
      <p class="facts signals"><${Signals} signals=${group.signals} /><span>${period(group)}</span></p>
    <//>
    <${Card} title="When they acted"
      note=${`A mark is a post, and a line joins the posts of one burst. Choose a burst to read it.${share}`}>
      <${TogetherChart} group=${group} chosen=${burst} burstLink=${burstLink} accountLink=${accountLink} />
    <//>
    <div class="columns">
      <${Card} title="What they pushed" note="The least likely bursts first.">
        <${Listed} list=${bursts} noun="burst">${(items) => html`<${BurstRows} bursts=${items} chosen=${burst} burstLink=${burstLink} />`}<//>
      <//>
      <${Card} title="Accounts" note="Each has passed a test against the others.">
        <${Listed} list=${members} noun="account">${(items) => html`<${MemberRows} members=${items} accountLink=${accountLink} />`}<//>
      <//>
    </div>
    <${GroupPosts} list=${posts} burst=${burst} allLink=${burstLink()}>
      ${
        group.timeline.bursts.includes(burst) &&
        html`<${TogetherChart} group=${group} chosen=${burst} zoomed burstLink=${burstLink} accountLink=${accountLink} />`
      }
    <//>`;
}

const BurstRows = ({ bursts, chosen, burstLink }) =>
  html`<ol class="rows">${bursts.map((one) => {
    const seconds = unixTime(one.last_at) - unixTime(one.first_at);
    return html`<li key=${one.burst}>
    <a class="row" href=${burstLink(one.burst)} aria-current=${one.burst === chosen ? "true" : undefined}>
      <span class="amount"><b>${number(one.accounts)}</b><small>members</small></span>
      <span class="about">
        <span class="sample" dir="auto">${one.pushed}</span>
        <span class="facts signals"><${Signals} signals=${one.signals} />
          <span>${toMinute(one.first_at)}, ${seconds < 1 ? "at the same time" : `within ${duration(seconds)}`}</span>
          <span>${one.crowd > one.accounts ? `among ${counted(one.crowd - one.accounts, "other account")}` : "nobody else then"}</span>
        </span>
      </span>
    </a>
  </li>`;
  })}</ol>`;

const MemberRows = ({ members, accountLink }) =>
  html`<ol class="rows">${members.map(
    (
      one,
    ) => html`<li key=${one.author}><${accountLink(one.author) ? "a" : "div"} class="row" href=${accountLink(one.author)}>
    <span class="amount"><b>${number(one.posts)}</b><small>posts</small></span>
    <span class="about">
      <${Author} name=${one.author} />
      <span class="facts signals"><span>Surprise ${number(one.surprise)}</span><span>${period(one)}</span></span>
    </span>
  <//></li>`,
  )}</ol>`;

function GroupPosts({ list, burst, allLink, children }) {
  const place = useRef();
  useEffect(() => {
    if (burst == null) return;
    place.current.scrollIntoView({ block: "start" });
    place.current.focus({ preventScroll: true });
  }, [burst, Boolean(list.data)]);
  return html`<div ref=${place} tabindex="-1" class="group-posts">
    <${Card} title=${burst == null ? "Every post behind this group" : "The posts of this burst"}
      action=${burst != null && html`<a class="button" href=${allLink}>All bursts</a>`}>
      ${children}
      <${Listed} list=${list} noun="post" empty="This burst has no posts now.">${(posts) =>
        posts.map(
          (post, at) =>
            html`<${Post} key=${post.post_id} post=${post}>${
              posts[at - 1]?.burst === post.burst
                ? html`<span class="lag">${gapBetween(posts[at - 1], post)}</span>`
                : html`<${Signals} signals=${post.signals} />`
            }<//>`,
        )}<//>
    <//>
  </div>`;
}

export const GROUP_PAGES = [
  { view: "groups", label: "Groups", list: GroupsView, one: GroupView },
  { view: "accounts", label: "Network", list: AccountsView },
];

// What is spreading now.

import { ask, askList, useAnswer, useList } from "../data/answers.js";
import { held, inReport, isReport } from "../data/report.js";
import { hasToken } from "../data/server.js";
import { counted, duration, isPast, number, percent, sum, toMinute, unixTime } from "../format.js";
import { html, useState } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, cascadeRow } from "../parts/csv.js";
import { Card, Choice, Empty, Figures, Heading, Loaded } from "../parts/layout.js";
import { ListEnd, Listed } from "../parts/listed.js";
import { CascadeRow, Rows } from "../parts/lists.js";
import { linkTo } from "../route.js";
import { TopicRows, topicRow } from "./topics.js";
import { WatchHits, hitRow } from "./watchlist.js";

export const NOW_PAGES = [{ view: "now", label: isReport ? "Overview" : "Now", list: NowView }];

const SPANS = [
  ["1h", "Hour"],
  ["24h", "Day"],
  ["7d", "Week"],
  ["all", "All"],
];
const SERIES = [
  ["posts", "Posts"],
  ["reposts", "Reposts"],
  ["copies", "Copies"],
  ["repeats", "Repeats"],
];
const FIRST_TOPICS = 8;

inReport("overview", (spans, { span }) => spans[span]);

function NowView({ route, status }) {
  const [usualSpan] = useState(status.stream === "live" || status.stream === "empty" ? "1h" : "all");
  const span = route.query.span ?? usualSpan;
  const answer = useAnswer(() => ask("overview", { span }), span, status.version);
  if (!status.totals.posts) return html`<${Welcome} status=${status} />`;
  const spans = SPANS.filter(([name]) => !isReport || held("overview")[name]);
  const hasSpans = spans.length > 1 && (status.totals.newest_at || answer.data?.activity);
  return html`
    <${Heading} title=${isPast(status) ? "What spread" : "Spreading now"} note=${answer.data && extentOf(answer.data)}>
      ${hasSpans && html`<${Choice} route=${route} name="span" label="Span" chosen=${span} options=${spans} />`}
      <${CsvButton} name="overview" rows=${() => overviewRows(span)} />
    <//>
    <${Loaded} answer=${answer}>${(overview) => html`
      <${Pace} overview=${overview} status=${status} />
      <div class="columns">
        <${GrowingCascades} overview=${overview} />
        <div>
          <${EmergingTopics} overview=${overview} status=${status} />
          <${WatchHits} since=${overview.since} span=${overview.span} status=${status} />
        </div>
      </div>
    `}<//>`;
}

function extentOf({ since, newest_at }) {
  if (!newest_at) return "These posts have no times, so they are taken in order";
  return `${since ? `From ${toMinute(since)} to` : "Up to"} the newest post, ${toMinute(newest_at)} UTC`;
}

function Welcome({ status }) {
  const token = !isReport && hasToken() ? ' -H "Authorization: Bearer $STREAMER_TOKEN"' : "";
  const address = new URL("api/posts", location.href);
  return html`
    <${Heading} title=${isReport ? "No posts" : "No posts yet"} />
    <${Card}>
      <p>${isReport ? "The run had no posts to show." : "This page fills in as soon as posts arrive. To send one:"}</p>
      ${!isReport && html`<pre>curl ${address.href}${token} -d '{"id": "1", "author": "ana", "text": "…"}'</pre>`}
      ${token && html`<p>Set <code>STREAMER_TOKEN</code> to a token that may send posts first.</p>`}
      <p>For a stream to look at, run <code>streamer demo --serve</code> or <code>streamer follow bluesky --serve</code>.</p>
      <${Retention} status=${status} />
    <//>`;
}

const stepTimes = ({ start, step_seconds, posts }) => posts.map((_, step) => unixTime(start) + step * step_seconds);

function Pace({ overview: { activity, cascades }, status }) {
  const [posts, reposts, copies, repeats] = SERIES.map(([name]) =>
    activity ? sum(activity[name]) : status.totals[name],
  );
  const share = (count) => `${percent(count, posts)} of posts`;
  return html`<${Card}>
    <${Figures} figures=${[
      ["Posts", posts, activity && pace(posts, activity.posts.length * activity.step_seconds)],
      ["Copies", copies, share(copies)],
      repeats > 0 && ["Repeats", repeats, "of an account's own text"],
      ["Reposts", reposts, share(reposts)],
      ["Cascades", cascades],
    ]} />
    ${activity && html`<${ActivityChart} activity=${activity} />`}
    ${
      activity?.ahead > 0 &&
      html`<p class="muted footnote">
      The last step includes ${counted(activity.ahead, "post")} dated ahead of the clock. Check the source's time zone.
    </p>`
    }
    <${Retention} status=${status} />
  <//>`;
}

function Retention({ status: { holding, expired, too_old } }) {
  const { retention_seconds: kept, held_seconds: held } = holding ?? {};
  const facts = [
    kept && `Posts are kept for ${duration(kept)}${held < kept ? `, but only the last ${duration(held)} fit` : ""}.`,
    expired && `${counted(expired, "post has", "posts have")} expired.`,
    too_old && `${counted(too_old, "post")} came too old to be kept.`,
  ].filter(Boolean);
  return facts.length > 0 && html`<p class="muted footnote retention">${facts.join(" ")}</p>`;
}

function pace(count, seconds) {
  const [unit, length] = [
    ["a minute", 60],
    ["an hour", 3600],
  ].find(([, length]) => count * length >= 5 * seconds) ?? ["a day", 86400];
  const rate = Math.round((count * length) / seconds);
  return rate && length <= seconds ? `${number(rate)} ${unit}` : "";
}

function ActivityChart({ activity }) {
  const [times, step] = [stepTimes(activity), duration(activity.step_seconds).replace(/^1 /, "")];
  const series = SERIES.filter(([name]) => name === "posts" || sum(activity[name]) > 0).map(([name, label]) => ({
    label: name === "posts" ? `${label} per ${step}` : label,
    tone: name,
    stepped: true,
    values: [...activity[name], activity[name].at(-1)],
  }));
  const edges = [...times, times.at(-1) + activity.step_seconds];
  return html`<${TimeChart} label="Posts, reposts and copies over time" times=${edges} series=${series} />`;
}

const GrowingCascades = ({ overview: { span, since, growing, cascades } }) => html`<${Card}
  title=${span === "all" ? "Largest cascades" : "Fastest-growing cascades"}
  action=${html`<a href=${linkTo("cascades", null, { since })}>All cascades</a>`}>
  <${Rows}>${growing.map(
    ({ cascade, gained, sizes }) => html`<${CascadeRow} key=${cascade.cascade_id}
    cascade=${cascade} sizes=${sizes} gained=${span === "all" ? undefined : gained} />`,
  )}<//>
  ${
    growing.length
      ? html`<${ListEnd} noun="cascade" shown=${growing.length} total=${cascades} goesOn />`
      : html`<${Empty}>Nothing was copied${span === "all" ? "" : " in this span"}.<//>`
  }
<//>`;

const topicQuery = ({ span, since }) => ({ order: span === "all" ? "size" : "latest", since });

function EmergingTopics({ overview, status }) {
  const isAll = overview.span === "all";
  const list = useList("topics", "topics", topicQuery(overview), status.version, FIRST_TOPICS, overview.span);
  return html`<${Card} title=${isAll ? "Largest topics" : "Latest topics"} action=${html`<a href="#/topics">All topics</a>`}>
    <${Listed} list=${list} noun="topic" empty=${`No topic emerged${isAll ? "" : " in this span"}.`}>
      ${(topics) => html`<${TopicRows} topics=${topics} status=${status} />`}
    <//>
  <//>`;
}

/** Every cascade, topic and hit of the span, and not only those on screen. */
async function overviewRows(span) {
  const overview = await ask("overview", { span });
  const { activity, since } = overview;
  const lists = [
    ["cascade", await askList("cascades", "cascades", { since, whole: true }), cascadeRow],
    ["topic", await askList("topics", "topics", topicQuery(overview)), topicRow],
    ["watchlist hit", await askList("watchlist/hits", "hits", { since, whole: true }), hitRow],
  ];
  const steps = (activity ? stepTimes(activity) : []).map((time, step) => ({
    row: "activity",
    at: new Date(time * 1000).toISOString(),
    ...Object.fromEntries(SERIES.map(([name]) => [name, activity[name][step]])),
  }));
  const rows = [
    ...lists.flatMap(([row, { items }, toRow]) => items.map((item) => ({ row, ...toRow(item) }))),
    ...steps,
  ];
  const totals = lists.map(([, { total }]) => total);
  return { rows, held: rows.length, total: totals.includes(null) ? null : sum(totals) + steps.length };
}

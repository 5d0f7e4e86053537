// What is spreading now.

import { ask, useAnswer } from "../data/answers.js";
import { inReport, isReport } from "../data/report.js";
import { duration, number, percent, sum, toMinute, unixTime } from "../format.js";
import { html, useState } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, postRow, topicRow } from "../parts/csv.js";
import { Card, Choice, Empty, Figures, Heading, Loaded } from "../parts/layout.js";
import { CascadeRow, Rows, TopicRows } from "../parts/lists.js";
import { WatchHits } from "./watchlist.js";

const SPANS = [
  ["1h", "Hour"],
  ["24h", "Day"],
  ["7d", "Week"],
  ["all", "All"],
];
const SERIES = [
  ["posts", "Posts"],
  ["reposts", "Reposts"],
  ["copies", "Copies and repeats"],
];

inReport("overview", (spans, { span }) => spans[span]);

export function NowView({ route, status }) {
  const [usualSpan] = useState(status.stream === "live" || status.stream === "empty" ? "1h" : "all");
  const span = route.query.span ?? usualSpan;
  const answer = useAnswer(() => ask("overview", { span }), span, status.version);
  const { posts, newest_at: newest } = status.totals;
  if (!posts) return html`<${Welcome} />`;
  const note = newest
    ? `Up to the newest post, ${toMinute(newest)} UTC`
    : "These posts have no times, so they are taken in order";
  return html`
    <${Heading} title=${isReport || status.stream === "idle" ? "What spread" : "Spreading now"} note=${note}>
      ${newest && html`<${Choice} route=${route} name="span" label="Span" chosen=${span} options=${SPANS} />`}
      <${CsvButton} name="overview" rows=${() => overviewRows(answer.data)} />
    <//>
    <${Loaded} answer=${answer}>${(overview) => html`
      <${Pace} activity=${overview.activity} totals=${status.totals} />
      <div class="columns">
        <${GrowingCascades} overview=${overview} />
        <div><${EmergingTopics} overview=${overview} /><${WatchHits} since=${overview.since} status=${status} /></div>
      </div>
    `}<//>`;
}

const Welcome = () => html`
  <${Heading} title="No posts yet" />
  <${Card}>
    <p>${isReport ? "The run had no posts to show." : "This page fills in as soon as posts arrive. To send one:"}</p>
    ${!isReport && html`<pre>curl ${location.origin}/api/posts -d '{"id": "1", "author": "ana", "text": "…"}'</pre>`}
    <p>For a stream to look at, run <code>streamer demo --serve</code> or <code>streamer follow bluesky --serve</code>.</p>
  <//>`;

const stepTimes = ({ start, step_seconds, posts }) => posts.map((_, step) => unixTime(start) + step * step_seconds);

function Pace({ activity, totals }) {
  const [posts, reposts, copies] = SERIES.map(([name]) => (activity ? sum(activity[name]) : totals[name]));
  const rate = (count) => activity && pace(count, activity.posts.length * activity.step_seconds);
  const share = (count) => [`${percent(count, posts)} of posts`, rate(count)].filter(Boolean).join(" · ");
  return html`<${Card}>
    <${Figures} figures=${[
      ["Posts", posts, rate(posts)],
      ["Copies and repeats", copies, share(copies)],
      ["Reposts", reposts, share(reposts)],
      ["Cascades", totals.cascades, "in all"],
    ]} />
    ${activity && html`<${ActivityChart} activity=${activity} />`}
  <//>`;
}

function pace(count, seconds) {
  const [unit, length] = [
    ["a minute", 60],
    ["an hour", 3600],
  ].find(([, length]) => count * length >= seconds) ?? ["a day", 86400];
  const rate = Math.round((count * length) / seconds);
  return rate ? `${number(rate)} ${unit}` : "";
}

function ActivityChart({ activity }) {
  const [times, step] = [stepTimes(activity), duration(activity.step_seconds).replace(/^1 /, "")];
  const series = SERIES.map(([name, label]) => ({
    label: name === "posts" ? `${label} per ${step}` : label,
    tone: name,
    stepped: true,
    values: [...activity[name], activity[name].at(-1)],
  }));
  const edges = [...times, times.at(-1) + activity.step_seconds];
  return html`<${TimeChart} label="Posts, reposts and copies over time" times=${edges} series=${series} />`;
}

const GrowingCascades = ({ overview }) => html`<${Card}
  title=${overview.span === "all" ? "Largest cascades" : "Fastest-growing cascades"}
  action=${html`<a href="#/cascades">All cascades</a>`}>
  <${Rows}>${overview.growing.map(
    ({ cascade, gained, sizes }) => html`<${CascadeRow} key=${cascade.cascade_id}
    cascade=${cascade} sizes=${sizes} gained=${overview.span === "all" ? undefined : gained} />`,
  )}<//>
  ${!overview.growing.length && html`<${Empty}>Nothing was copied in this span. Try a longer one.<//>`}
<//>`;

const EmergingTopics = ({ overview }) => html`<${Card}
  title=${overview.span === "all" ? "Largest topics" : "Emerging topics"} action=${html`<a href="#/topics">All topics</a>`}>
  <${TopicRows} topics=${overview.topics} />
  ${!overview.topics.length && html`<${Empty}>No topic emerged in this span. Try a longer one.<//>`}
<//>`;

function overviewRows({ activity, growing, topics, hits }) {
  const steps = (activity ? stepTimes(activity) : []).map((time, step) => ({
    row: "activity",
    at: new Date(time * 1000).toISOString(),
    ...Object.fromEntries(SERIES.map(([name]) => [name, activity[name][step]])),
  }));
  return [
    ...growing.map(({ cascade, gained }) => ({ row: "cascade", ...cascade, gained })),
    ...topics.map((topic) => ({ row: "topic", ...topicRow(topic) })),
    ...hits.map(({ label, post }) => ({ row: "watchlist hit", label, ...postRow(post) })),
    ...steps,
  ];
}

// Every topic, and one topic.

import { ask, useAnswer, useList } from "../data/answers.js";
import { canOpen, inReport, leadingPart, narrowed } from "../data/report.js";
import { counted, duration, isPast, number, percent, toMinute, unixTime } from "../format.js";
import { html } from "../libraries.js";
import { Sparkline, TimeChart } from "../parts/charts.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { Card, Choice, Empty, Figures, Heading, Loaded, Table } from "../parts/layout.js";
import { Listed, Unfolding } from "../parts/listed.js";
import { CascadeRows, Rows } from "../parts/lists.js";
import { AccountLink, Badge, Moment, Post, PostText } from "../parts/posts.js";
import { linkTo } from "../route.js";

const TOPIC_ORDERS = [
  ["latest", "Latest"],
  ["size", "Largest"],
];
const FIRST_ROWS = 6;

inReport("topics", (page, { order, since }) => {
  const rank = (one) => (order === "size" ? one.posts : Date.parse(one.seen_at));
  const keep = since && ((one) => Date.parse(one.seen_at) >= Date.parse(since));
  return leadingPart(narrowed(page, "topics", { keep, rank }), "topics");
});

export const topicRow = ({ sizes, size, example_ids, ...topic }) => topic;

const Terms = ({ terms }) => terms.map((term, at) => html`${at > 0 && ", "}<bdi>${term}</bdi>`);

/** The words of its latest posts that are not in its name. */
function laterTerms({ terms, latest_terms }) {
  const named = new Set(terms.map((term) => term.toLowerCase()));
  return latest_terms.filter((term) => !named.has(term.toLowerCase()));
}

function TopicRow({ topic, status }) {
  const { topic_id, terms, posts, distinct_texts: texts, distinct_authors: authors } = topic;
  const later = laterTerms(topic).slice(0, 3);
  const Row = canOpen(`topics/${topic_id}`) ? "a" : "div";
  return html`<li><${Row} class="row" href=${Row === "a" ? linkTo("topics", topic_id) : undefined}>
    <span class="amount"><b>${number(posts)}</b><small>posts</small></span>
    <span class="about">
      <span class="passage terms"><${Terms} terms=${terms.slice(0, 6)} />
        ${later.length > 0 && html` <small class="muted">later: <${Terms} terms=${later} /></small>`}</span>
      <span class="facts">
        ${topic.live && !isPast(status) && html`<${Badge} kind="live">Active<//>`}
        ${topic.parent_id && html`<${Badge} kind="plain">Turn in a story<//>`}
        ${topic.emerged_at && html`<span>Emerged ${toMinute(topic.emerged_at)}</span><span>Last post ${toMinute(topic.seen_at)}</span>`}
        <span>${counted(texts, "distinct text")}${authors > 0 && ` by ${counted(authors, "account")}`}</span>
      </span>
    </span>
    <${Sparkline} values=${topic.sizes} tone="posts" />
  <//></li>`;
}

export const TopicRows = ({ topics, status }) => html`<${Rows}>
  ${topics.map((topic) => html`<${TopicRow} key=${topic.topic_id} topic=${topic} status=${status} />`)}
<//>`;

export function TopicsView({ route, status }) {
  const order = route.query.order ?? (status.stream === "report" ? "size" : "latest");
  const list = useList("topics", "topics", { order }, status.version);
  return html`
    <${Heading} title="Topics" note="Bursts of different posts on one subject. A pasted text counts once.">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${TOPIC_ORDERS} />
      <${CsvButton} name="topics" list=${list} toRow=${topicRow} />
    <//>
    <${Card}>
      <${Listed} list=${list} noun="topic"
        empty=${html`No topic has emerged. Copied texts are under <a href="#/cascades">Cascades</a>.`}>
        ${(topics) => html`<${TopicRows} topics=${topics} status=${status} />`}
      <//>
    <//>`;
}

export function TopicView({ route, status }) {
  const path = `topics/${encodeURIComponent(route.id)}`;
  const answer = useAnswer(() => ask(path), route.id, status.version);
  return html`<${Loaded} answer=${answer}>${(topic) => html`<${Topic} ...${{ topic, path, status }} />`}<//>`;
}

function Topic({ topic, path, status }) {
  const posts = useList(`${path}/posts`, "posts", {}, status.version, FIRST_ROWS);
  const cascades = useList(`${path}/cascades`, "cascades", {}, status.version, FIRST_ROWS);
  return html`
    <${Heading} title=${topic.terms.slice(0, 4).join(", ") || "Topic"} note=${html`<${Life} ...${{ topic, status }} />`}>
      <${CsvButton} name=${`topic-${topic.topic_id}`} list=${posts} toRow=${(post) => ({ ...postRow(post), score: post.score })} />
    <//>
    <${Growth} topic=${topic} />
    <div class="columns">
      <div>
        <${Card} title="Typical posts">
          ${topic.examples.map((post) => html`<${Post} key=${post.post_id} post=${post} />`)}
          ${!topic.examples.length && html`<${Empty}>They have expired.<//>`}
        <//>
        <${Card} title="Cascades in this topic" note="Those with most of its posts first.">
          <${Listed} list=${cascades} noun="cascade" empty="None: everyone wrote their own words.">
            ${(items) => html`<${CascadeRows} cascades=${items} />`}
          <//>
        <//>
        <${Card} title="Its posts, from the first">
          <${Listed} list=${posts} noun="post">
            ${(items) => items.map((post) => html`<${Post} key=${post.post_id} post=${post} />`)}
          <//>
        <//>
      </div>
      <div><${Beginning} topic=${topic} /><${Subtopics} topic=${topic} /></div>
    </div>`;
}

const TopicLink = ({ id, children }) =>
  canOpen(`topics/${id}`) ? html`<a href=${linkTo("topics", id)}>${children}</a>` : children;

const Life = ({ topic, status }) => html`
  ${!isPast(status) && html`<${Badge} kind=${topic.live ? "live" : "plain"}>${topic.live ? "Active" : "Ended"}<//>`}
  ${topic.emerged_at && ` Emerged ${toMinute(topic.emerged_at)}, last post ${toMinute(topic.seen_at)} UTC. `}
  ${topic.parent_id && html`Came out of <${TopicLink} id=${topic.parent_id}>an earlier topic<//>. `}
  ${topic.merged_into && html`Merged into <${TopicLink} id=${topic.merged_into}>another topic<//>. `}
  ${
    topic.child_ids.length > 0 &&
    html`Led to ${topic.child_ids.map(
      (id, at) =>
        html`${at > 0 && ", "}<${TopicLink} id=${id}>${topic.child_ids.length > 1 ? `turn ${at + 1}` : "a later topic"}<//>`,
    )}.`
  }`;

const Chips = ({ label, terms }) =>
  terms.length > 0 &&
  html`<p class="chips"><span class="muted">${label}</span>${terms.map((term) => html`<bdi key=${term}>${term}</bdi>`)}</p>`;

function Growth({ topic }) {
  const points = topic.timeline;
  return html`<${Card}>
    <${Chips} label="When it emerged" terms=${topic.terms} />
    <${Chips} label="Later" terms=${laterTerms(topic)} />
    <${Figures} figures=${[
      ["Posts", topic.posts],
      ["Distinct texts", topic.distinct_texts],
      topic.distinct_authors > 0 && ["Accounts", topic.distinct_authors],
      ["Burst", `${number(Math.round(topic.burst))}×`, "normal use, when it emerged"],
    ]} />
    ${
      points.length > 1 &&
      html`<${TimeChart} label="The topic's posts over time" times=${points.map((point) => unixTime(point.at))}
      series=${[
        {
          label: `Posts in ${duration(topic.interval_seconds)}`,
          tone: "posts",
          values: points.map((point) => point.size),
        },
        { label: "New texts", tone: "reposts", values: points.map((point) => point.distinct_texts) },
      ]} />`
    }
  <//>`;
}

const STARTER_COLUMNS = [
  { label: "Account", cell: (one) => html`<${AccountLink} name=${one.author} />` },
  { label: "First post", cell: (one) => html`<${Moment} at=${one.first_at} />` },
  { label: "Posts", numeric: true, cell: (one) => number(one.posts) },
  { label: "Reposts", numeric: true, cell: (one) => number(one.reposts) },
];

function firstPostNote({ first_is_repost, tied_first }) {
  if (first_is_repost) return "It is a repost, so the story began outside the topic.";
  if (tied_first > 1) return `${counted(tied_first, "account")} posted at this instant, so none is known to be first.`;
  return "The earliest in this data that shares the topic's words.";
}

const Beginning = ({ topic }) => html`
  <${Card} title="First post" note=${topic.first_post && firstPostNote(topic)}>
    ${topic.first_post ? html`<${Post} post=${topic.first_post} />` : html`<${Empty}>It has expired.<//>`}
  <//>
  ${
    topic.early_authors.length > 0 &&
    html`<${Card} title="Who pushed it early" note=${`Among its first ${counted(topic.early_posts, "post")}.`}>
      <${Unfolding} items=${topic.early_authors} first=${FIRST_ROWS} noun="account">
        ${(shown) => html`<${Table} columns=${STARTER_COLUMNS} rows=${shown} name=${(one) => one.author} />`}
      <//>
    <//>`
  }`;

function Subtopics({ topic: { subtopics, studied_posts: studied, posts } }) {
  const sample = studied < posts && `Found among ${number(studied)} of its ${counted(posts, "post")}.`;
  return html`<${Card} title="Main sub-topics" note=${sample}>
    ${subtopics.map(
      ({ terms, share, examples }) => html`<article class="post subtopic">
      <p class="terms"><${Badge} kind="plain">${percent(share, 1)}<//> <${Terms} terms=${terms.slice(0, 5)} /></p>
      ${examples[0] && html`<${PostText} post=${examples[0]} />`}
    </article>`,
    )}
    ${!subtopics.length && html`<${Empty}>It does not divide into parts.<//>`}
  <//>`;
}

export const TOPIC_PAGES = [{ view: "topics", label: "Topics", list: TopicsView, one: TopicView }];

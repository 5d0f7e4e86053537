// Every topic, and one topic.

import { ask, askList, useAnswer, useList } from "../data/answers.js";
import { number, percent, toMinute, unixTime } from "../format.js";
import { html } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, MOST_CSV_ROWS, postRow, topicRow } from "../parts/csv.js";
import { Card, Choice, Empty, Figures, Heading, Loaded, More } from "../parts/layout.js";
import { CascadeRows, Terms, TopicRows } from "../parts/lists.js";
import { Badge, Post, PostText } from "../parts/posts.js";
import { linkTo } from "../route.js";

const TOPIC_ORDERS = [
  ["latest", "Latest"],
  ["size", "Largest"],
];

export function TopicsView({ route, status }) {
  const order = route.query.order ?? (status.stream === "report" ? "size" : "latest");
  const list = useList("topics", "topics", { order }, status.version);
  const everything = async () =>
    (await askList("topics", "topics", { order, limit: MOST_CSV_ROWS })).items.map(topicRow);
  return html`
    <${Heading} title="Topics" note="Bursts of different posts on one subject. A pasted text counts once.">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${TOPIC_ORDERS} />
      <${CsvButton} name="topics" rows=${everything} />
    <//>
    <${Card}>
      <${Loaded} answer=${list}>${({ items }) =>
        items.length
          ? html`<${TopicRows} topics=${items} />`
          : html`<${Empty}>No topic has emerged. Copied texts are under <a href="#/cascades">Cascades</a>.<//>`}<//>
      <${More} onClick=${list.showMore} />
    <//>`;
}

export function TopicView({ route, status }) {
  const answer = useAnswer(() => ask(`topics/${encodeURIComponent(route.id)}`), route.id, status.version);
  return html`<${Loaded} answer=${answer}>${(topic) => html`
    <${Heading} title=${topic.terms.slice(0, 4).join(", ") || "Topic"} note=${html`<${TopicLife} topic=${topic} />`}>
      <${CsvButton} name=${`topic-${topic.topic_id}`} rows=${() => topicDetailRows(topic)} />
    <//>
    <${TopicFigures} topic=${topic} />
    <div class="columns">
      <div>
        <${Card} title="Typical posts">
          ${topic.examples.map((post) => html`<${Post} key=${post.post_id} post=${post} />`)}
          ${!topic.examples.length && html`<${Empty}>They have expired or been deleted.<//>`}
        <//>
        <${Card} title="Cascades in this topic">
          <${CascadeRows} cascades=${topic.cascades} />
          ${!topic.cascades.length && html`<${Empty}>None: everyone wrote their own words.<//>`}
        <//>
      </div>
      <${Subtopics} subtopics=${topic.subtopics} />
    </div>
  `}<//>`;
}

const TopicLife = ({ topic }) => html`
  <${Badge} kind=${topic.live ? "live" : "plain"}>${topic.live ? "Active" : "Faded"}<//>
  ${topic.emerged_at && ` Emerged ${toMinute(topic.emerged_at)}, last seen ${toMinute(topic.seen_at)} UTC. `}
  ${topic.parent_id && html`Came out of <a href=${linkTo("topics", topic.parent_id)}>an earlier topic</a>. `}
  ${topic.merged_into && html`Merged into <a href=${linkTo("topics", topic.merged_into)}>another topic</a>.`}`;

function TopicFigures({ topic }) {
  const when = topic.live ? "now" : "when it was largest";
  const points = topic.timeline.filter((point) => point.at);
  return html`<${Card}>
    <p class="chips">${topic.terms.map((term) => html`<bdi key=${term}>${term}</bdi>`)}</p>
    <${Figures} figures=${[
      ["Posts", topic.posts, "in all"],
      ["Distinct texts", topic.distinct_texts, when],
      topic.distinct_authors > 0 && ["Distinct authors", topic.distinct_authors, when],
      ["Burst", `${number(Math.round(topic.burst))}×`, "normal use, when it emerged"],
    ]} />
    ${
      points.length > 1 &&
      html`<${TimeChart} label="The topic's size over time" times=${points.map((point) => unixTime(point.at))}
      series=${[
        { label: "Posts in the window", tone: "posts", values: points.map((point) => point.size) },
        { label: "Distinct texts", tone: "reposts", values: points.map((point) => point.distinct_texts) },
      ]} />`
    }
  <//>`;
}

const Subtopics = ({ subtopics }) => html`<${Card} title="Sub-topics">
  ${subtopics.map(
    ({ terms, share, examples }) => html`<article class="post subtopic">
    <p class="terms"><${Badge} kind="plain">${percent(share, 1)}<//> <${Terms} terms=${terms.slice(0, 5)} /></p>
    ${examples[0] && html`<${PostText} post=${examples[0]} />`}
  </article>`,
  )}
  ${!subtopics.length && html`<${Empty}>It does not divide into parts.<//>`}
<//>`;

const topicDetailRows = (topic) => [
  { row: "topic", ...topicRow(topic) },
  ...topic.timeline.map((point) => ({ row: "timeline", ...point })),
  ...topic.examples.map((post) => ({ row: "typical post", ...postRow(post) })),
  ...topic.subtopics.map(({ terms, share }) => ({ row: "sub-topic", terms: terms.join(" "), share })),
  ...topic.cascades.map((cascade) => ({ row: "cascade", ...cascade })),
];

// What the sentence model found. These are leads, and no count of copies includes them.

import { ask, useAnswer, useList } from "../data/answers.js";
import { canOpen, isReport } from "../data/report.js";
import { counted, percent } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, postRow } from "./csv.js";
import { Card, Empty, Loaded } from "./layout.js";
import { Listed } from "./listed.js";
import { Badge, Post } from "./posts.js";

const SIMILAR_SHOWN = 20;

const shareRead = (coverage) =>
  coverage?.share < 1
    ? ` The model has read ${coverage.sampled ? "about " : ""}${percent(coverage.share, 1)} of the posts, the most spread first.`
    : "";

const echoRow = ({ post, source, similarity }) => ({
  ...postRow(post),
  similarity,
  source_id: source.post_id,
  source_author: source.author,
  source_text: source.text,
});

/** `of` is "posts" or "cascades". Shows nothing where there are no echoes. */
export function Echoes({ of, id, status }) {
  const path = `echoes/${of}/${encodeURIComponent(id)}`;
  return canOpen(path) && html`<${EchoList} path=${path} status=${status} />`;
}

function EchoList({ path, status }) {
  const list = useList(path, "echoes", {}, status.version, 5);
  if (!list.data?.items.length) return null;
  const note = `Leads, not copies: by a sentence model, the later post may reword or translate the earlier.${shareRead(list.data.coverage)}`;
  return html`<${Card} title="Echoes" note=${note} action=${html`<${CsvButton} name="echoes" list=${list} toRow=${echoRow} />`}>
    <${Listed} list=${list} noun="echo" nouns="echoes">${(echoes) =>
      echoes.map(
        ({ post, source, similarity }) => html`<div class="pair" key=${`${source.post_id} ${post.post_id}`}>
        <${Post} post=${source}><${Badge} kind="plain">Earlier<//><//>
        <${Post} post=${post}><${Badge} kind="plain">Echo<//><span>similarity ${similarity.toFixed(2)}</span><//>
      </div>`,
      )}<//>
  <//>`;
}

/** For Search. Shows nothing on a server without the model. */
export function SimilarPosts({ text }) {
  const answer = useAnswer(
    async () =>
      !isReport &&
      (await ask("meaning")).searchable &&
      ask("search/meaning", { limit: SIMILAR_SHOWN }, { method: "POST", body: { text } }),
    text,
  );
  if (!answer.data) return null;
  const note = `Leads from a sentence model: the nearest in meaning, up to ${SIMILAR_SHOWN}.${shareRead(answer.data.coverage)}`;
  return html`<${Card} title="In other words and languages" note=${note}><${Loaded} answer=${answer}>${({ similar }) =>
    similar.length
      ? similar.map(
          ({ post, posts, similarity }) => html`<${Post} key=${post.post_id} post=${post}>
          <span>similarity ${similarity.toFixed(2)}</span>
          ${posts > 1 && html`<span>earliest of ${counted(posts, "post")}</span>`}
        <//>`,
        )
      : html`<${Empty}>Nothing stored is close in meaning.<//>`}<//><//>`;
}

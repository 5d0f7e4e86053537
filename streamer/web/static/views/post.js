// One post.

import { ask, useAnswer } from "../data/answers.js";
import { duration, number } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { Echoes } from "../parts/echoes.js";
import { Card, Heading, Loaded } from "../parts/layout.js";
import { Author, Badge, DisputeBadge, LeadPost, Outside, SearchLink, isOutside, isTie } from "../parts/posts.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";

export const POST_PAGES = [{ view: "posts", one: PostView }];

function PostView({ route, status }) {
  const path = `posts/${encodeURIComponent(route.id)}`;
  const answer = useAnswer(() => ask(path), path, status.version);
  async function rows() {
    const post = await ask(path, { whole: true });
    return [{ row: "post", ...postRow(post) }, ...provenanceRows(post)];
  }
  return html`<${Loaded} answer=${answer}>${(post) => html`
    <${Heading} title="Post" note=${verdictOn(post)}>
      <${SearchLink} text=${post.text} /><${CsvButton} name="post" rows=${rows} />
    <//>
    <${Card}><${LeadPost} post=${post}>
      ${post.is_repost && html`<${Badge} kind="repost" />`}${post.disputes && html`<${DisputeBadge} />`}
    <//><//>
    <${Provenance} post=${post} found=${post} />
    <${Echoes} of="posts" id=${route.id} status=${status} />
  `}<//>`;
}

function verdictOn(post) {
  const { post_id, matches, cascades, is_repost, repost_author } = post;
  const [match] = matches;
  if (matches.length > 1) return `${number(matches.length)} of its passages are in other posts.`;
  if (match ? isOutside(match) : is_repost)
    return html`<${Outside} author=${match?.source_repost_author ?? repost_author} />.`;
  if (!match) {
    const begun = cascades.find((cascade) => cascade.origin_id === post_id);
    if (begun?.tied_origins)
      return `Tied for first: ${number(begun.tied_origins)} accounts posted these words at that instant.`;
    return begun ? "The earliest seen with these words." : "It copies no earlier post that is held here.";
  }
  if (isTie(post, match))
    return "Another account posted these words at the same time. The times do not show who was first.";
  const when =
    match.lag_seconds >= 1 ? `Posted ${duration(match.lag_seconds)} after its source` : "It has an earlier source";
  const by =
    match.source_author != null &&
    !match.source_is_repost &&
    html`, a post by <${Author} name=${match.source_author} />`;
  return html`${when}${by}.`;
}

// One post.

import { ask, useAnswer } from "../data/answers.js";
import { duration, number } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { Card, Heading, Loaded } from "../parts/layout.js";
import { Author, Badge, LeadPost, SearchLink } from "../parts/posts.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";

export function PostView({ route, status }) {
  const answer = useAnswer(() => ask(`posts/${encodeURIComponent(route.id)}`), route.id, status.version);
  return html`<${Loaded} answer=${answer}>${(post) => html`
    <${Heading} title="Post" note=${verdictOn(post)}>
      <${SearchLink} text=${post.text} />
      <${CsvButton} name="post" rows=${() => [{ row: "post", ...postRow(post) }, ...provenanceRows(post)]} />
    <//>
    <${Card}><${LeadPost} post=${post}>${post.kind && html`<${Badge} kind=${post.kind} />`}<//><//>
    <${Provenance} post=${post} found=${post} />
  `}<//>`;
}

function verdictOn({ post_id, matches, cascades }) {
  if (matches.length > 1) return `${number(matches.length)} of its passages were seen earlier.`;
  if (!matches.length) {
    const isOrigin = cascades.some((cascade) => cascade.origin_id === post_id);
    return isOrigin ? "The earliest seen with these words." : "It copies no earlier post that is held here.";
  }
  const [{ lag_seconds: lag, source_author: author }] = matches;
  const when = lag >= 1 ? `Posted ${duration(lag)} after its source` : "It has an earlier source";
  return html`${when}${author != null && html`, a post by <${Author} name=${author} />`}.`;
}

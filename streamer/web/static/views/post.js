// One post.

import { ask, useAnswer } from "../data/answers.js";
import { html } from "../libraries.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { Card, Heading, Loaded } from "../parts/layout.js";
import { Post } from "../parts/posts.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";

export function PostView({ route, status }) {
  const answer = useAnswer(() => ask(`posts/${encodeURIComponent(route.id)}`), route.id, status.version);
  return html`<${Loaded} answer=${answer}>${(post) => html`
    <${Heading} title="Post" note=${!post.matches.length && "It copies no earlier post that is held here."}>
      <${CsvButton} name="post" rows=${() => [{ row: "post", ...postRow(post) }, ...provenanceRows(post)]} />
    <//>
    <${Card}><div class="origin"><${Post} post=${post} /></div><//>
    <${Provenance} post=${post} found=${post} />
  `}<//>`;
}

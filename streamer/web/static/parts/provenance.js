// Where the passages of a text came from: for a search, and for one post.

import { html } from "../libraries.js";
import { matchRow } from "./csv.js";
import { Card } from "./layout.js";
import { CascadeRows } from "./lists.js";
import { Badge, Comparison, HighlightKey, Post } from "./posts.js";

export const Provenance = ({ post, label, found: { matches, origins, cascades } }) => html`
  ${matches.map(
    (match) => html`<${Card} key=${match.start} title="Where it came from" note=${html`<${HighlightKey} />`}>
    ${
      match.origin_id !== match.source_id &&
      origins[match.origin_id] &&
      html`
      <${Post} post=${origins[match.origin_id]}><${Badge} kind="first">Earliest seen<//><//>`
    }
    <${Comparison} post=${post} match=${match} label=${label} />
  <//>`,
  )}
  ${cascades.length > 0 && html`<${Card} title="How it spread"><${CascadeRows} cascades=${cascades} /><//>`}`;

export const provenanceRows = ({ matches, cascades }) => [
  ...matches.map((match) => ({ row: "match", ...matchRow(match) })),
  ...cascades.map((cascade) => ({ row: "cascade", ...cascade })),
];

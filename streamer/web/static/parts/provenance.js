// Where the passages of a text came from: for a search, and for one post.

import { html } from "../libraries.js";
import { matchRow } from "./csv.js";
import { Card } from "./layout.js";
import { CascadeRows } from "./lists.js";
import { Badge, Comparison, HighlightKey, Post } from "./posts.js";

/** Beside the earliest post, and then beside the nearest where that is another. */
function Passage({ post, label, match, action, found: { also, origins, cascades } }) {
  const sides = [match, ...also.filter((other) => other.start === match.start && other.origin_id === match.origin_id)];
  const earliest = sides.find((side) => side.source_id === side.origin_id);
  const nearest = sides.find((side) => side !== earliest);
  const cascade = cascades.find((one) => one.origin_id === match.origin_id);
  const shown = { post, label, tiedAt: cascade?.tied_origins ? cascade.first_at : undefined };
  const origin = origins[match.origin_id];
  return html`<${Card} title="Where it came from" note=${html`<${HighlightKey} />`} action=${action}>
    ${earliest ? html`<${Comparison} ...${shown} match=${earliest} />` : origin && html`<${Post} post=${origin} />`}
    ${
      nearest &&
      (earliest && !nearest.changes.length
        ? html`<${Post} post=${nearest.source}><${Badge} kind="plain">First with this wording<//><//>`
        : html`<p class="muted beside">Beside the closest post</p><${Comparison} ...${shown} match=${nearest} />`)
    }
  <//>`;
}

export const Provenance = ({ post, label, found, action }) => html`
  ${found.matches.map((match, at) => html`<${Passage} key=${match.start} action=${at === 0 && action} ...${{ post, label, match, found }} />`)}
  ${found.cascades.length > 0 && html`<${Card} title="How it spread"><${CascadeRows} cascades=${found.cascades} /><//>`}`;

export const provenanceRows = ({ matches, also, cascades }) => [
  ...[...matches, ...also].map((match) => ({ row: "match", ...matchRow(match) })),
  ...cascades.map((cascade) => ({ row: "cascade", ...cascade })),
];

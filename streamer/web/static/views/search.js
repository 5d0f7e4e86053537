// Paste a text to see where it was seen earliest, and keep the watchlist.

import { ask, useAnswer } from "../data/answers.js";
import { held, isReport } from "../data/report.js";
import { html, useLayoutEffect, useState } from "../libraries.js";
import { CsvButton } from "../parts/csv.js";
import { Card, Empty, Heading, Loaded } from "../parts/layout.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";
import { linkTo } from "../route.js";
import { Watchlist } from "./watchlist.js";

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** A page on disk cannot run the matcher, so it looks for cascades that have most of the words. */
function searchWords(text) {
  const words = wordsOf(text);
  const hasMost = (passage) => words.filter((word) => passage.includes(word)).length >= 0.7 * words.length;
  const cascades = words.length ? held("cascades").cascades.filter((one) => hasMost(wordsOf(one.text))) : [];
  return { matches: [], origins: {}, cascades };
}

export function SearchView({ route, status }) {
  const text = route.query.text ?? "";
  const [draft, setDraft] = useState(text);
  useLayoutEffect(() => setDraft(text), [text]); // a deferred effect would wipe what is typed first
  const answer = useAnswer(
    async () => text && (isReport ? searchWords(text) : ask("search", {}, { method: "POST", body: { text } })),
    text,
    status.version,
  );
  function submit(event) {
    event.preventDefault();
    location.assign(linkTo("search", null, { text: draft }));
  }
  const note = isReport
    ? "Finds words in this report's cascades. To trace any text through every post, use the live dashboard."
    : "Edited and disguised copies are found too. Nothing that you search for is stored.";
  return html`
    <${Heading} title="Search" note=${note}>
      ${answer.data && html`<${CsvButton} name="search" rows=${() => provenanceRows(answer.data)} />`}
    <//>
    <${Card}><form onSubmit=${submit}>
      <textarea aria-label="Text to search for" placeholder="Paste a post or a passage" rows="3" dir="auto" required
        value=${draft} onInput=${(event) => setDraft(event.target.value)}
        onKeyDown=${(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)} />
      <button class="primary">Find where it appeared</button>
    </form><//>
    ${
      text &&
      html`<${Loaded} answer=${answer}>${(found) =>
        found.matches.length || found.cascades.length
          ? html`<${Provenance} post=${{ text }} label="Your text" found=${found} />`
          : html`<${Card}><${Empty}>
            Not seen here. Try a whole sentence or more: a few common words never count as a copy.
          <//><//>`}<//>`
    }
    ${!isReport && html`<${Watchlist} text=${draft} version=${status.version} />`}`;
}

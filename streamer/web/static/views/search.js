// Paste a text to see where it was seen earliest, and keep the watchlist.

import { ask, useAnswer } from "../data/answers.js";
import { isReport } from "../data/report.js";
import { html, useLayoutEffect, useState } from "../libraries.js";
import { CsvButton } from "../parts/csv.js";
import { Card, Empty, Heading, Loaded } from "../parts/layout.js";
import { Badge, PostText } from "../parts/posts.js";
import { Provenance, provenanceRows } from "../parts/provenance.js";
import { linkTo } from "../route.js";

export function SearchView({ route, status }) {
  const text = route.query.text ?? "";
  const [draft, setDraft] = useState(text);
  useLayoutEffect(() => setDraft(text), [text]); // a deferred effect would wipe what is typed first
  const answer = useAnswer(
    async () => text && ask("search", {}, { method: "POST", body: { text } }),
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

function Watchlist({ text, version }) {
  const [last, setLast] = useState({ changes: 0 });
  const answer = useAnswer(() => ask("watchlist"), "watchlist", `${version} ${last.changes}`);
  const change = (path, request) =>
    ask(path, {}, request).then(
      () => setLast({ changes: last.changes + 1 }),
      (error) => setLast({ ...last, error }),
    );
  function add(event) {
    event.preventDefault();
    change("watchlist", { method: "POST", body: { text, label: event.target.label.value } });
  }
  const form = html`<form class="actions" onSubmit=${add}>
    <input name="label" aria-label="Label" placeholder="Label" maxlength="200" />
    <button disabled=${!text.trim()}>Watch the text above</button>
  </form>`;
  return html`<${Card} title="Watchlist" note="From when a text is added, each post that copies it is a hit." action=${form}>
    ${last.error && html`<p class="problem" role="alert">${last.error.message}</p>`}
    <${Loaded} answer=${answer}>${({ entries }) => html`
      ${entries.map(
        (entry) => html`<article class="post" key=${entry.watch_id}>
        <p class="byline">
          <${Badge} kind="watched"><bdi>${entry.label || "Watched"}</bdi><//>
          <a href=${linkTo("search", null, { text: entry.text })}>Search</a>
          <button type="button" class="quiet"
            onClick=${() => change(`watchlist/${entry.watch_id}`, { method: "DELETE" })}>Remove</button>
        </p>
        <${PostText} post=${entry} />
      </article>`,
      )}
      ${!entries.length && html`<${Empty}>Nothing is watched. Paste a text above, and add it.<//>`}
    `}<//>
  <//>`;
}

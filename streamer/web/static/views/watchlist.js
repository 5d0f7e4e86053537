// The watchlist, and each entry with its hits.

import { ask, useAction, useAnswer, useList, useTicks } from "../data/answers.js";
import { canOpen, held, inReport, isReport, narrowed, within } from "../data/report.js";
import { counted, duration, number, percent, toMinute, unixTime } from "../format.js";
import { html, useState } from "../libraries.js";
import { TimeChart } from "../parts/charts.js";
import { CsvButton, postRow } from "../parts/csv.js";
import { Field, TimeRange } from "../parts/filters.js";
import { ActionProblem, Card, Figures, Heading, Loaded } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { Badge, Byline, PostText } from "../parts/posts.js";
import { linkTo } from "../route.js";

const HIT_KINDS = { copy: "Copy", words: "Claim", meaning: "Claim, by meaning" };
const CLAIMS_ARE_LEADS = "A claim is a lead: the post has its telling words or its meaning, and may deny it.";

const mayChange = (status) => !isReport && status?.may_change !== false;

const hitsInReport = (page, query) => narrowed(page, "hits", { keep: ({ post }) => within(post.at, query) });
inReport("watchlist/hits", hitsInReport);
inReport("watchlist/*/hits", hitsInReport);
inReport("watchlist", (page, { q = "" }) => {
  const has = ({ label, text }, word) => `${label} ${text}`.toLowerCase().includes(word);
  return narrowed(page, "entries", {
    keep: (entry) =>
      q
        .toLowerCase()
        .split(/\s+/)
        .every((word) => has(entry, word)),
  });
});

const watch = ({ text, label, url }) =>
  ask("watchlist", {}, { method: "POST", body: { text, label, url: url || null } });

export const hitRow = ({ post, words, ...hit }) => {
  const characters = Array.from(post.text);
  const cut = ([start, end]) => characters.slice(start - post.text_start, end - post.text_start).join("");
  return { ...postRow(post), ...hit, passage: cut([hit.start, hit.end]), words: words.map(cut) };
};

function Label({ entry: { watch_id, label } }) {
  const badge = html`<${Badge} kind="watched"><bdi>${label || "Watched"}</bdi><//>`;
  return canOpen(`watchlist/${watch_id}`) ? html`<a href=${linkTo("watchlist", watch_id)}>${badge}</a>` : badge;
}

const MoreLink = ({ entry: { url } }) =>
  /^https?:\/\//i.test(url) && html`<a href=${url} target="_blank" rel="noopener noreferrer">Read more ↗</a>`;

function Hit({ hit, labelled }) {
  const score = hit.basis === "meaning" ? `similarity ${hit.score.toFixed(2)}` : `has ${percent(hit.score, 1)} of it`;
  return html`<article class="post">
    <${Byline} post=${hit.post}>
      ${labelled && html`<${Label} entry=${hit} />`}
      <${Badge} kind="plain">${hit.end ? HIT_KINDS[hit.basis] : `Repost of a ${hit.kind}`}<//>
      ${hit.end > 0 && html`<span>${score}</span>`}
    <//>
    <${PostText} post=${hit.post} passage=${[hit.start, hit.end]} changed=${hit.words} as="strong" />
  </article>`;
}

const Searching = ({ progress }) =>
  progress &&
  html`<p class="muted searching" role="status">
    <progress max=${Math.max(1, progress.posts)} value=${progress.searched} aria-label="Posts searched" />
    Searching the stored posts: ${number(progress.searched)} of ${number(progress.posts)}. Counts may still rise.
  </p>`;

/** A number that rises while `searching`, since a search that finds nothing does not change the store. */
function useSearchTicks() {
  const [isSearching, setSearching] = useState(false);
  return [useTicks(isSearching), (answer) => setSearching(Boolean(answer.data?.searching))];
}

/** The card on the first page. */
export function WatchHits({ since, span, status }) {
  const list = useList("watchlist/hits", "hits", { since }, status.version, 8, span);
  if (isReport && !held("watchlist")?.total) return null;
  return html`<${Card} title="Watchlist hits" action=${html`<a href="#/watchlist">Watchlist</a>`}>
    <${Listed} list=${list} noun="hit" empty="None in this span.">${(hits) =>
      hits.map((hit) => html`<${Hit} key=${hit.watch_id + hit.post.post_id} hit=${hit} labelled />`)}<//>
  <//>`;
}

/** Watches `text`, or else what is typed into a box of its own. */
function WatchForm({ text, action }) {
  const [added, setAdded] = useState();
  async function add(event) {
    event.preventDefault();
    const form = event.target;
    setAdded();
    const entry = { text, ...Object.fromEntries(new FormData(form)) };
    if (await action.run(() => watch(entry).then(setAdded))) form.reset();
  }
  return html`<form class="watch-form" onSubmit=${add}>
    ${
      text == null &&
      html`<textarea name="text" aria-label="Text to watch" rows="2" dir="auto" required
        placeholder="A claim, such as: Rust causes tetanus" />`
    }
    <div class="actions">
      <input name="label" aria-label="Label" placeholder="Label" maxlength="200" />
      <input name="url" type="url" aria-label="Link" placeholder="Link to a fact check" maxlength="2000" />
      <button disabled=${text != null && !text.trim()}>${text == null ? "Watch" : "Watch the text above"}</button>
    </div>
    <${ActionProblem} action=${action} />
    ${added && html`<p role="status">Watching it as <${Label} entry=${added} /></p>`}
  </form>`;
}

/** The card under the search box, which holds `text`. */
export function Watchlist({ text, status }) {
  const action = useAction();
  const note = "Each post that copies it or makes its claim is a hit, whether it is stored already or comes later.";
  if (!mayChange(status)) return null;
  return html`<${Card} title="Watch it" note=${note} action=${html`<a href="#/watchlist">Watchlist</a>`}>
    <${WatchForm} text=${text} action=${action} />
  <//>`;
}

function Upload({ action }) {
  const [outcome, setOutcome] = useState();
  async function send({ target }) {
    const [file] = target.files;
    setOutcome();
    const request = { method: "POST", file, seconds: 600 };
    if (file) await action.run(() => ask("watchlist/file", { name: file.name }, request).then(setOutcome));
    target.value = "";
  }
  return html`<div class="upload">
    <label>Or load a list: CSV, Excel or JSON Lines, with <code>text</code> and perhaps <code>label</code> and${" "}
      <code>url</code> <input type="file" onChange=${send} disabled=${action.busy} /></label>
    ${action.busy && html`<p class="muted" role="status">Loading the list…</p>`}
    <${ActionProblem} action=${action} />
    ${
      outcome &&
      html`<div role="status">
        <p>Watching ${counted(outcome.watched, "text")} from the file.
          ${outcome.refused > 0 && ` ${number(outcome.refused)} left out${outcome.refused > 5 ? "; the first five" : ""}:`}</p>
        <ul>${outcome.refusals.slice(0, 5).map((reason) => html`<li>${reason}</li>`)}</ul>
      </div>`
    }
  </div>`;
}

/** Removes an entry, and then offers to put it back. The second click of a double click does neither. */
function RemoveButton({ entry, isRemoved, onChange }) {
  const action = useAction();
  async function toggle({ detail: clicks }) {
    const remove = () => ask(`watchlist/${entry.watch_id}`, { limit: 0 }, { method: "DELETE" });
    if (clicks < 2) await action.run(() => onChange(!isRemoved, isRemoved ? () => watch(entry) : remove));
  }
  return html`<button type="button" class="quiet" onClick=${toggle}>${isRemoved ? "Undo" : "Remove"}</button>
    <${ActionProblem} action=${action} />`;
}

/** Entries that were removed on this visit, each with its place in the list, where it stays for its Undo. */
function useRemoved(onChange) {
  const [removed, setRemoved] = useState({});
  const set = (entry, kept) => setRemoved((all) => ({ ...all, [entry.watch_id]: kept }));
  const change = (entry, place) => async (isRemoved, request) => {
    set(entry, { entry, place, isRemoved: !isRemoved });
    await request();
    set(entry, { entry, place, isRemoved });
    onChange();
  };
  return [removed, change];
}

function withRemoved(entries, removed) {
  const shown = entries.filter(({ watch_id }) => !removed[watch_id]);
  for (const { entry, place } of Object.values(removed).sort((one, other) => one.place - other.place))
    shown.splice(place, 0, entries.find(({ watch_id }) => watch_id === entry.watch_id) ?? entry);
  return shown;
}

function Entries({ list, editable, onChange }) {
  const [removed, change] = useRemoved(onChange);
  const rows = (entries) =>
    withRemoved(entries, removed).map((entry, place) => {
      const isListed = entries.some(({ watch_id }) => watch_id === entry.watch_id);
      const isRemoved = removed[entry.watch_id]?.isRemoved && !isListed;
      const hits = counted(entry.hits, "hit");
      return html`<article class="post entry ${isRemoved ? "removed" : ""}" key=${entry.watch_id}>
        <p class="byline">
          <${Label} entry=${entry} />
          ${
            isRemoved
              ? html`<span role="status">Removed</span>`
              : canOpen(`watchlist/${entry.watch_id}`)
                ? html`<a href=${linkTo("watchlist", entry.watch_id)}>${hits}</a>`
                : html`<span>${hits}</span>`
          }
          <${MoreLink} entry=${entry} />
          ${editable && html`<${RemoveButton} entry=${entry} isRemoved=${isRemoved} onChange=${change(entry, place)} />`}
        </p>
        <${PostText} post=${entry} />
      </article>`;
    });
  return html`${list.data && rows(list.data.items)}
    <${Listed} list=${list} noun="entry" nouns="entries" empty="No entries.">${() => null}<//>`;
}

function WatchlistView({ route, status }) {
  const [adding, uploading, [changes, setChanges]] = [useAction(), useAction(), useState(0)];
  const [ticks, noteSearch] = useSearchTicks();
  const version = [status.version, adding.done, uploading.done, changes, ticks].join();
  const list = useList("watchlist", "entries", { order: "hits", q: route.query.q }, version);
  noteSearch(list);
  return html`
    <${Heading} title="Watchlist" note="Known texts and claims. A post that copies one, or makes it in other words, is a hit.">
      <${CsvButton} name="watchlist" list=${list} />
    <//>
    ${mayChange(status) && html`<${Card} title="Add"><${WatchForm} action=${adding} /><${Upload} action=${uploading} /><//>`}
    <${Card} title="Entries" note="Those with most hits first."
      action=${html`<div class="filters"><${Field} route=${route} name="q" label="Find" type="search" maxlength="200" /></div>`}>
      <${Searching} progress=${list.data?.searching} />
      <${Entries} key=${route.query.q} list=${list} editable=${mayChange(status)}
        onChange=${() => setChanges((count) => count + 1)} />
    <//>`;
}

function Spread({ spread: { start, step_seconds, hits } }) {
  const values = [...hits, hits.at(-1)]; // the last step needs an end
  return html`<${Card} title="Spread over time" note=${`Hits in each step of ${duration(step_seconds)}.`}>
    <${TimeChart} label="Hits over time" times=${values.map((_, at) => unixTime(start) + at * step_seconds)}
      series=${[{ label: "Hits", tone: "copies", values, stepped: true }]} />
  <//>`;
}

function EntryView({ route, status }) {
  const path = `watchlist/${encodeURIComponent(route.id)}`;
  const [ticks, noteSearch] = useSearchTicks();
  const version = `${status.version} ${ticks}`;
  const answer = useAnswer(() => ask(path), path, version);
  const list = useList(`${path}/hits`, "hits", { since: route.query.since, until: route.query.until }, version);
  noteSearch(answer);
  return html`<${Loaded} answer=${answer}>${(entry) => html`
    <${Heading} title=${entry.label || "Watched text"} note=${entry.added_at && `On the watchlist since ${toMinute(entry.added_at)} UTC.`}>
      <${MoreLink} entry=${entry} />
      <${CsvButton} name="hits" list=${list} toRow=${hitRow} />
    <//>
    <${Card}>
      <article class="lead"><${PostText} post=${entry} /></article>
      <${Figures} figures=${[
        ["Hits", entry.hits],
        entry.first_at && ["First", toMinute(entry.first_at)],
        entry.last_at && ["Latest", toMinute(entry.last_at)],
      ]} />
      <${Searching} progress=${entry.searching} />
    <//>
    ${entry.spread && html`<${Spread} spread=${entry.spread} />`}
    <${Card} title="Hits" note=${`The newest first. ${CLAIMS_ARE_LEADS}`}
      action=${html`<div class="filters"><${TimeRange} route=${route} status=${status} /></div>`}>
      <${Listed} list=${list} noun="hit" empty="No hits.">${(hits) =>
        hits.map((hit) => html`<${Hit} key=${hit.post.post_id} hit=${hit} />`)}<//>
    <//>
  `}<//>`;
}

const hasTab = !isReport || held("watchlist")?.total > 0;

export const WATCHLIST_PAGES = [
  { view: "watchlist", label: hasTab ? "Watchlist" : undefined, list: WatchlistView, one: EntryView },
];

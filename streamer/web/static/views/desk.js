// The moderators' desk: the queue beside the chosen alert, the mutes, and the audit log.

import { ask, useAction, useAnswer, useList } from "../data/answers.js";
import { isReport } from "../data/report.js";
import { number } from "../format.js";
import { html, useRef, useState } from "../libraries.js";
import { AlertCard, AlertRow, ALERT_KINDS, useKeys } from "../parts/alerts.js";
import { CsvButton } from "../parts/csv.js";
import { Select } from "../parts/filters.js";
import { ActionProblem, Card, Choice, Heading, Loaded, Table } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { Author, Moment } from "../parts/posts.js";
import { go, linkTo, linkWith } from "../route.js";

const STATUSES = { open: "Open", confirmed: "Confirmed", dismissed: "Dismissed" };
const DONE = { open: "Reopened", confirmed: "Confirmed", dismissed: "Dismissed" };
const LONGEST_QUOTE = 60;

const post = (path, body) => ask(path, {}, { method: "POST", body });
const remove = (path) => ask(path, { limit: 1 }, { method: "DELETE" });
const alertPath = (id) => `alerts/${encodeURIComponent(id)}`;

function quoted(text) {
  const characters = Array.from(text || "the alert");
  return `“${characters.slice(0, LONGEST_QUOTE).join("")}${characters.length > LONGEST_QUOTE ? "…" : ""}”`;
}

const DeskHeading = ({ title, note, children }) => html`<${Heading} title=${title} note=${note}>
  ${children}
  ${[
    [undefined, "Queue", "Desk"],
    ["mutes", "Mutes", "Mutes"],
    ["audit", "Audit log", "Audit log"],
  ].map(([id, label, own]) => own !== title && html`<a class="button" href=${linkTo("desk", id)}>${label}</a>`)}
<//>`;

/** This moderator's changes, each with the way back. `onUndone` is given the alert that was restored. */
function useSteps(onUndone) {
  const action = useAction();
  const [steps, setSteps] = useState([]);
  const [undone, setUndone] = useState();
  const own = useRef({}); // alerts as this moderator's changes left them, which the list may not show yet

  async function change(alert, verdict, revision) {
    const changed = await post(alertPath(alert.alert_id), { ...verdict, revision });
    own.current[alert.alert_id] = changed;
    return changed;
  }
  const take = (work) =>
    action.run(async () => {
      const step = await work();
      setSteps((earlier) => [...earlier, step]);
      setUndone();
    });
  const decide = (alert, verdict, done) =>
    take(async () => {
      const changed = await change(alert, verdict, alert.revision);
      const { status, note, assignee } = alert;
      return {
        alert: changed,
        said: `${done ?? DONE[verdict.status]} ${quoted(alert.text)}.`,
        offersWatch: verdict.status === "confirmed" && alert.kind === "cascade" && alert.is_present,
        undo: () => change(alert, { status, note, assignee }, own.current[alert.alert_id].revision),
      };
    });
  const mute = (alert, what, name) =>
    take(async () => {
      const { mute_id } = await post("mutes", what);
      return { alert, said: `Muted ${quoted(name)}.`, undo: () => remove(`mutes/${mute_id}`) };
    });
  const watch = (alert) =>
    take(async () => {
      const { text } = await ask(alertPath(alert.alert_id), { whole: true });
      const known = new Set((await ask("watchlist", { q: text.slice(0, 100) })).entries.map((one) => one.watch_id));
      const { watch_id } = await post("watchlist", { text });
      const undo = async () => known.has(watch_id) || remove(`watchlist/${watch_id}`);
      return { alert, said: `Watching ${quoted(text)}.`, undo };
    });
  const last = steps.at(-1);
  const undo = () =>
    last &&
    action.run(async () => {
      const drop = () => setSteps((earlier) => earlier.slice(0, -1));
      await last.undo().catch((error) => {
        if ([404, 409].includes(error.status)) drop(); // somebody else has had the last word
        throw error;
      });
      drop();
      setUndone(last.said);
      onUndone(last.alert);
    });
  const newest = (alert) => (own.current[alert?.alert_id]?.revision > alert?.revision ? own.current[alert.alert_id] : alert);
  return { action, last, undone, decide, mute, watch, undo, newest };
}

function LastStep({ steps: { last, undone, undo, watch, action } }) {
  const offer = !undone && last?.offersWatch && (() => watch(last.alert));
  useKeys({ u: undo, w: offer });
  return html`<div class="last-step">
    <p role="status"><bdi>${undone ? `Undone: ${undone}` : last?.said}</bdi></p>
    ${offer && html`<button type="button" class="primary" onClick=${offer}>Watch its text <kbd>W</kbd></button>`}
    ${last && html`<button type="button" onClick=${undo}>Undo <kbd>U</kbd></button>`}
    <${ActionProblem} action=${action} />
  </div>`;
}

function QueueView({ route, status }) {
  const { status: shown = "open", kind, assignee } = route.query;
  const choose = (alert) => go(linkWith(route, { alert: alert?.alert_id }), { replace: true });
  const steps = useSteps(choose);
  const version = `${status.version} ${steps.action.done}`;
  const query = shown === "muted" ? { muted: true, kind, assignee } : { status: shown, kind, assignee };
  const list = useList("alerts", "alerts", query, version);
  const alerts = list.data?.items ?? [];
  const moderators = useAnswer(() => ask("me"), "me").data?.moderators ?? [];

  // The choice is an id, even by default, so that no reordering can put another alert under a key press.
  const [left, first] = [useRef(), useRef()];
  const isCurrent = (one) => one.alert_id !== left.current?.id || list.data !== left.current.list;
  if (first.current?.route !== route) first.current = { route };
  first.current.id ??= alerts.find(isCurrent)?.alert_id;
  const chosenId = route.query.alert ?? first.current.id;
  const chosen = useAnswer(async () => chosenId && ask(alertPath(chosenId)), chosenId ?? null, version);
  const place = alerts.findIndex((alert) => alert.alert_id === chosenId);
  const alert = steps.newest(chosen.data ?? alerts[place]);

  async function leave(work) {
    const others = alerts.filter(isCurrent);
    const at = others.findIndex((one) => one.alert_id === chosenId);
    if (!(await work())) return;
    left.current = { id: chosenId, list: list.data };
    choose(others[at + 1] ?? others[at - 1]);
  }
  function move(by) {
    if (alerts[place + by]) choose(alerts[place + by]);
    if (place + by >= alerts.length - 1) list.showMore?.();
  }
  useKeys({ j: () => move(1), k: () => move(place < 0 ? 1 : -1) });

  const { counts, muted, alert_accounts } = list.data ?? {};
  const tabs = Object.entries(STATUSES).map(([name, label]) => [name, label, counts?.[name]]);
  if (muted || shown === "muted") tabs.push(["muted", "Muted", muted]);
  const unchosen = { ...route, query: { ...route.query, alert: undefined } };
  const people = [...new Set([status.name, ...moderators, assignee].filter(Boolean))];
  return html`<${DeskHeading} title="Desk"
      note=${`Cascades of ${alert_accounts ? number(alert_accounts) : "many"} accounts or more, watched texts with hits, topics and groups, by reach and pace.`}>
      <${CsvButton} name="alerts" list=${list} toRow=${alertRow} />
    <//>
    <div class="filters desk-filters">
      <${Choice} route=${unchosen} name="status" label="Status" chosen=${shown}
        options=${tabs.map(([name, label, count]) => [name, count == null ? label : `${label} ${number(count)}`])} />
      <${Select} route=${unchosen} name="kind" label="Kind" options=${[["", "All"], ...Object.entries(ALERT_KINDS)]} />
      <${Select} route=${unchosen} name="assignee" label="Assigned to"
        options=${[["", "Anyone or nobody"], ...people.map((name) => [name, name])]} />
    </div>
    ${status.may_change ? html`<${LastStep} steps=${steps} />` : html`<p class="last-step muted">Your token only reads.</p>`}
    <div class="desk">
      <${Card}>
        <${Listed} list=${list} noun="alert" empty=${shown === "open" ? "Nothing waits for review." : "None."}>${(
          items,
        ) => html`<ol class="rows" aria-label="Alerts">${items.map(
          (one) => html`<${AlertRow} key=${one.alert_id} alert=${one} isChosen=${one.alert_id === chosenId}
          href=${linkWith(route, { alert: one.alert_id })} />`,
        )}</ol>`}<//>
        ${alerts.length > 1 && html`<p class="muted footnote keys"><kbd>J</kbd> next, <kbd>K</kbd> previous</p>`}
      <//>
      ${
        alert
          ? html`<${AlertCard} key=${alert.alert_id} alert=${alert} status=${status} people=${people}
          steps=${steps} leave=${leave} />`
          : chosenId && html`<${Card}><${Loaded} answer=${chosen}>${() => null}<//><//>`
      }
    </div>`;
}

const alertRow = ({ evidence, ...alert }) => ({
  ...alert,
  post_ids: evidence.map((one) => one.post_id),
  urls: evidence.map((one) => one.url).filter(Boolean),
});

function MuteForm({ name, label, action }) {
  async function add(event) {
    event.preventDefault();
    const form = event.target;
    if (await action.run(() => post("mutes", Object.fromEntries(new FormData(form))))) form.reset();
  }
  return html`<form class="actions mute-form" onSubmit=${add}>
    <input name=${name} aria-label=${label} placeholder=${label} dir="auto" required />
    <button>Mute the ${label.toLowerCase()}</button>
  </form>`;
}

function MutesView({ status }) {
  const action = useAction();
  const list = useList("mutes", "mutes", {}, `${status.version} ${action.done}`);
  // The second click of a double click would land on the row that has moved up.
  const unmute = (mute, { detail }) => detail < 2 && action.run(() => remove(`mutes/${mute.mute_id}`));
  const columns = [
    { label: "Muted", cell: (mute) => (mute.account ? html`<${Author} name=${mute.account} />` : passageOf(mute)) },
    { label: "By", cell: (mute) => html`<bdi>${mute.by}</bdi>` },
    { label: "Since", minor: true, cell: (mute) => html`<${Moment} at=${mute.at} />` },
    status.may_change && {
      label: "",
      cell: (mute) => html`<button type="button" onClick=${(event) => unmute(mute, event)}>Unmute</button>`,
    },
  ];
  return html`<${DeskHeading} title="Mutes"
      note="What is muted leaves the queue, the rankings and the webhooks. Its posts stay in the data and the exports." />
    ${
      status.may_change &&
      html`<${Card}>
      <${MuteForm} name="account" label="Account" action=${action} />
      <${MuteForm} name="text" label="Passage" action=${action} />
    <//>`
    }
    <${ActionProblem} action=${action} />
    <${Card}><${Listed} list=${list} noun="mute" empty="Nothing is muted.">${(mutes) =>
      html`<${Table} columns=${columns.filter(Boolean)} rows=${mutes} name=${(mute) => mute.mute_id} />`}<//><//>`;
}

function passageOf({ text, cascade_id }) {
  if (text == null) return html`<span class="muted">A passage whose posts are gone. It is muted if it returns.</span>`;
  const passage = html`<span class="passage" dir="auto">${text}</span>`;
  return cascade_id ? html`<a href=${linkTo("cascades", cascade_id)}>${passage}</a>` : passage;
}

const AUDIT_COLUMNS = [
  { label: "When", cell: (entry) => html`<${Moment} at=${entry.at} />` },
  { label: "Who", cell: (entry) => html`<bdi>${entry.by}</bdi>` },
  { label: "Did", cell: (entry) => entry.action },
  {
    label: "To",
    cell: ({ subject }) =>
      subject.split("-")[0] in ALERT_KINDS
        ? html`<a href=${linkTo("desk", null, { alert: subject })}>${subject}</a>`
        : html`<bdi>${subject}</bdi>`,
  },
  { label: "Detail", cell: (entry) => html`<bdi>${entry.detail}</bdi>` },
];

function AuditView({ status }) {
  const list = useList("audit", "entries", {}, status.version);
  return html`<${DeskHeading} title="Audit log" note="Who changed what, the newest first. Times are UTC.">
      <${CsvButton} name="audit" list=${list} />
    <//>
    <${Card}><${Listed} list=${list} noun="change" empty="Nothing has been changed yet.">${(entries) =>
      html`<${Table} columns=${AUDIT_COLUMNS} rows=${entries} name=${(entry) => entry.entry_id} />`}<//><//>`;
}

function DeskPage(properties) {
  const View = { mutes: MutesView, audit: AuditView }[properties.route.id] ?? QueueView;
  return html`<${View} ...${properties} />`;
}

/** A report has no server to keep decisions. */
export const DESK_PAGES = isReport ? [] : [{ view: "desk", label: "Desk", list: QueueView, one: DeskPage }];

// An alert as a row of the queue, and as a card with its evidence and what can be decided.

import { counted, number, toMinute } from "../format.js";
import { html, useLayoutEffect, useRef } from "../libraries.js";
import { go, linkTo } from "../route.js";
import { Figures } from "./layout.js";
import { Badge, Post } from "./posts.js";

export const ALERT_KINDS = { cascade: "Cascade", watchlist: "Watched text", topic: "Topic", group: "Group" };

const VIEWS = { cascade: "cascades", watchlist: "watchlist", topic: "topics", group: "groups" };
const VERDICTS = [
  ["confirmed", "Confirm", "c"],
  ["dismissed", "Dismiss", "d"],
  ["open", "Reopen", "r"],
];

/** Letters that act while nothing is being typed. A held key acts once, unless it only moves. */
export function useKeys(actions) {
  useLayoutEffect(() => {
    function press(event) {
      const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.match(/^Key(.)$/)?.[1].toLowerCase();
      const isTyping = event.target.matches("input, textarea, select");
      if (!actions[key] || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat || "jk".includes(key)) actions[key]();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** The second click of a double click would decide on the alert that comes next. */
const Act = ({ act, letter, primary, children }) =>
  act &&
  html`<button type="button" class=${primary ? "primary" : undefined} aria-keyshortcuts=${letter}
    onClick=${({ detail }) => detail < 2 && act()}>${children}${letter && html` <kbd>${letter.toUpperCase()}</kbd>`}</button>`;

const Badges = ({ alert }) => html`
  <${Badge} kind=${`of-${alert.kind}`}>${ALERT_KINDS[alert.kind]}<//>
  ${alert.disputes > 0 && html`<${Badge} kind="disputes">Disputed<//>`}
  ${alert.is_muted && html`<${Badge} kind="plain">Muted<//>`}
  ${alert.assignee && html`<${Badge} kind="first">For <bdi>${alert.assignee}</bdi><//>`}`;

const textOf = (alert) => alert.text || html`<span class="muted">${alert.is_present ? "No text" : "No longer here"}</span>`;

export function AlertRow({ alert, isChosen, href }) {
  const row = useRef();
  const isWide = () => matchMedia("(min-width: 901px)").matches;
  useLayoutEffect(() => {
    if (isChosen && isWide()) requestAnimationFrame(() => row.current?.scrollIntoView({ block: "nearest" }));
  }, [isChosen]);
  const showCard = () => isWide() || requestAnimationFrame(() => setTimeout(() => scrollTo(0, 0)));
  const [reach, unit] = alert.accounts ? [alert.accounts, "account"] : [alert.posts, "post"];
  return html`<li><a class="row" ref=${row} href=${href} aria-current=${isChosen ? "true" : undefined} onClick=${showCard}>
    <span class="amount"><b>${number(reach)}</b><small>${unit}${reach === 1 ? "" : "s"}</small></span>
    <span class="about">
      <span class="passage" dir="auto">${textOf(alert)}</span>
      <span class="facts">
        <${Badges} alert=${alert} />
        ${alert.recent_posts > 0 && html`<span>${counted(alert.recent_posts, "post")} in the last hour</span>`}
        ${alert.status !== "open" && html`<span>${alert.status} by <bdi>${alert.decided_by}</bdi></span>`}
      </span>
    </span>
  </a></li>`;
}

function Decided({ alert: { status, decided_by, decided_at, posts, posts_when_decided, note } }) {
  if (!decided_by) return null;
  const what = { open: "Open. Last changed", confirmed: "Confirmed", dismissed: "Dismissed" }[status];
  const gained = posts - posts_when_decided;
  return html`<p class="decided ${status}">
    ${what} by <bdi>${decided_by}</bdi>, ${toMinute(decided_at)}.${gained > 0 && ` ${counted(gained, "post")} more since.`}
    ${note && html`<q dir="auto">${note}</q>`}
  </p>`;
}

/** `leave` runs a step that takes the alert off this list, and then goes on to the next one. */
function Verdicts({ alert, me, people, steps, leave }) {
  const [box, saved] = [useRef(), useRef("")];
  useLayoutEffect(() => {
    if (box.current.value.trim() === saved.current) box.current.value = alert.note; // never over what is being typed
    saved.current = alert.note;
  }, [alert.note]);
  const typed = () => (box.current.value.trim() === alert.note ? {} : { note: box.current.value });
  const decide = (status) =>
    status !== alert.status && (() => leave(() => steps.decide(alert, { status, ...typed() })));
  const assign = (assignee) => steps.decide(alert, { assignee }, assignee ? `Assigned to ${assignee}:` : "Unassigned");
  const mute = (what, name) => !alert.is_muted && (() => leave(() => steps.mute(alert, what, name)));
  const isCascade = alert.kind === "cascade" && alert.is_present;
  const mutePassage = isCascade && mute({ cascade_id: alert.subject_id }, alert.text);
  function annotate(event) {
    event.preventDefault();
    if ("note" in typed()) steps.decide(alert, typed(), "Annotated");
    box.current.blur();
  }
  useKeys({
    ...Object.fromEntries(VERDICTS.map(([status, , letter]) => [letter, decide(status)])),
    a: () => assign(alert.assignee === me ? null : me),
    n: () => box.current.focus(),
    m: mutePassage,
  });
  return html`<div class="verdicts">
    <div class="actions">
      ${VERDICTS.map(
        ([status, label, letter]) =>
          html`<${Act} act=${decide(status)} letter=${letter} primary=${status === "confirmed"}>${label}<//>`,
      )}
      <label>Assign <kbd title="To me">A</kbd>
        <select value=${alert.assignee ?? ""} onChange=${({ target }) => assign(target.value || null).then(() => target.blur())}>
          <option value="">Nobody</option>
          ${[...new Set([...people, alert.assignee ?? me])].map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
        </select>
      </label>
    </div>
    <form class="actions" onSubmit=${annotate}>
      <input ref=${box} aria-label="Note" placeholder="Note (N)" maxlength="2000" dir="auto"
        onKeyDown=${({ key, target }) => key === "Escape" && target.blur()} />
      <button>Save the note</button>
    </form>
    <div class="actions">
      <${Act} act=${mutePassage} letter="m">Mute the passage<//>
      <${Act} act=${alert.originator && mute({ account: alert.originator }, alert.originator)}>
        Mute <bdi>${alert.originator}</bdi>
      <//>
    </div>
  </div>`;
}

export function AlertCard({ alert, status, ...desk }) {
  const link = alert.is_present && linkTo(VIEWS[alert.kind], alert.subject_id);
  useKeys({ o: link && (() => go(link)) });
  return html`<section class="card alert" aria-label="Chosen alert">
    <header>
      <p class="facts"><${Badges} alert=${alert} /></p>
      ${link && html`<a href=${link}>Open the ${ALERT_KINDS[alert.kind].toLowerCase()} <kbd>O</kbd></a>`}
    </header>
    <div class="lead"><p class="text" dir="auto">${textOf(alert)}</p><p class="reason">${alert.reason}</p></div>
    <${Decided} alert=${alert} />
    ${status.may_change && html`<${Verdicts} alert=${alert} me=${status.name} ...${desk} />`}
    <${Figures} figures=${[
      alert.accounts > 0 && ["Accounts", alert.accounts],
      ["Posts", alert.posts, alert.first_at && `first ${toMinute(alert.first_at)}`],
      alert.last_at && alert.is_present && ["In the last hour", alert.recent_posts, `latest ${toMinute(alert.last_at)}`],
    ]} />
    ${alert.evidence.map((post) => html`<${Post} key=${post.post_id} post=${post} />`)}
    ${alert.evidence.length > 0 && html`<p class="muted">${alert.evidence.length} of ${counted(alert.posts, "post")}.</p>`}
  </section>`;
}

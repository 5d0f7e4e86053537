// The frame that views are made of, and their empty, loading and error states.

import { ask, useAnswer } from "../data/answers.js";
import { isOutage } from "../data/server.js";
import { number } from "../format.js";
import { html, useEffect } from "../libraries.js";
import { linkWith } from "../route.js";

export function Heading({ title, note, children }) {
  useEffect(() => void (document.title = `${title} · Streamer`), [title]);
  return html`<div class="heading">
    <div><h1 dir="auto">${title}</h1>${note && html`<p class="muted">${note}</p>`}</div>
    <div class="actions">${children}</div>
  </div>`;
}

export const Card = ({ title, note, action, children }) => html`<section class="card">
  ${title && html`<header><div><h2>${title}</h2>${note && html`<p class="muted">${note}</p>`}</div>${action}</header>`}
  ${children}
</section>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

export const Problem = ({ error }) =>
  error && html`<p class="problem" role="alert">${error.message} <a href="#/now">Go to the overview</a></p>`;

/** Calls `children` with the answer's data, once there is some. */
export function Loaded({ answer, children }) {
  if (answer.data)
    return html`${answer.error && html`<p class="stale muted">This could not be refreshed. Trying again…</p>`}
      ${children(answer.data)}`;
  if (answer.error) return html`<${Problem} error=${answer.error} />`;
  return html`<p class="empty loading" role="status">Loading…</p>`;
}

/** Why an action from `useAction` failed. An outage's error gives way when the server is back. */
export function ActionProblem({ action: { error } }) {
  if (!error) return null;
  return isOutage(error)
    ? html`<${Outage} error=${error} />`
    : html`<p class="problem" role="alert">${error.message}</p>`;
}

const Outage = ({ error }) =>
  useAnswer(() => ask("status"), "status").data
    ? html`<p class="muted" role="status">That did not go through. The server is answering now, so try it again.</p>`
    : html`<p class="problem" role="alert">${error.message}</p>`;

/** Each figure is a label, a value and perhaps a note. */
export const Figures = ({ figures }) => html`<dl class="figures">
  ${figures.filter(Boolean).map(
    ([label, value, note]) => html`<div key=${label}>
    <dt>${label}</dt>
    <dd>${typeof value === "number" ? number(value) : value}${note && html` <small>${note}</small>`}</dd>
  </div>`,
  )}
</dl>`;

/** Each column has a `label` and a `cell` for a row, and may be `numeric`, `chosen`, or `minor`: not on a phone. */
export function Table({ columns, rows, name }) {
  const classes = columns.map((column) => ["numeric", "chosen", "minor"].filter((trait) => column[trait]).join(" "));
  return html`<div class="table"><table>
    <thead><tr>${columns.map(({ label }, at) => html`<th scope="col" class=${classes[at]}>${label}</th>`)}</tr></thead>
    <tbody>${rows.map(
      (row) => html`<tr key=${name(row)}>
      ${columns.map(({ cell }, at) => html`<td class=${classes[at]}>${cell(row)}</td>`)}
    </tr>`,
    )}</tbody>
  </table></div>`;
}

/** Links that set one parameter of the view's URL. */
export const Choice = ({ route, name, label, chosen = "", options }) => html`<nav class="choice" aria-label=${label}>
  ${options.map(
    ([value, text]) => html`<a
    key=${value} href=${linkWith(route, { [name]: value })} aria-current=${value === chosen ? "true" : undefined}
  >${text}</a>`,
  )}
</nav>`;

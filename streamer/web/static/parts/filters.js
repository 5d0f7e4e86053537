// Boxes that set a parameter of the view's URL, and always show the URL's value.

import { ask, useAnswer } from "../data/answers.js";
import { html, useLayoutEffect, useRef } from "../libraries.js";
import { go, linkWith } from "../route.js";

/** All that is typed during one visit to the box makes one entry in the history. */
export function Field({ route, name, label, ...attributes }) {
  const [input, typed] = [useRef(), useRef()];
  const link = linkWith(route);
  useLayoutEffect(() => {
    if (typed.current === link) return;
    typed.current = undefined;
    const value = route.query[name] ?? "";
    input.current.value = attributes.type === "date" ? value.slice(0, 10) : value;
  }, [route]);
  function change({ target }) {
    const next = linkWith(route, { [name]: target.value });
    if (!target.checkValidity() || next === link) return;
    const replace = typed.current !== undefined;
    typed.current = next;
    go(next, { replace });
  }
  return html`<label>${label}
    <input ...${attributes} ref=${input} onInput=${change} onBlur=${() => (typed.current = undefined)} />
  </label>`;
}

/** `options` are pairs of a value and its name. `resets` are parameters that depend on this one. */
export const Select = ({
  route,
  name,
  label,
  options,
  chosen = route.query[name] ?? "",
  resets,
}) => html`<label>${label}
  <select value=${chosen} onChange=${({ target }) => go(linkWith(route, { ...resets, [name]: target.value }))}>
    ${options.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
  </select>
</label>`;

const DATES = { type: "date", min: "1000-01-01", max: "9999-12-31" };

/** Sets `since` and `until`, where the posts have times. */
export const TimeRange = ({ route, status }) =>
  status.totals.newest_at &&
  html`<${Field} route=${route} name="since" label="From" ...${DATES} />
    <${Field} route=${route} name="until" label="Before" ...${DATES} />`;

/** The kept columns, with their commonest values. */
export const useColumns = (status) => useAnswer(() => ask("columns"), "columns", status.version);

/** Sets `where`, as NAME=VALUE, where the posts have kept columns. */
export function ColumnFilter({ route, status }) {
  const columns = useColumns(status).data?.columns ?? [];
  const { where = "" } = route.query;
  const isListed = columns.some(({ name, values }) => values.some(({ value }) => `${name}=${value}` === where));
  if (!columns.length && !where) return null;
  return html`<label>Only
    <select value=${where} onChange=${({ target }) => go(linkWith(route, { where: target.value }))}>
      <option value="">All posts</option>
      ${where && !isListed && html`<option value=${where}>${where.replace("=", ": ")}</option>`}
      ${columns.map(
        ({ name, distinct, values }) => html`<optgroup key=${name}
        label=${values.length < distinct ? `${name} (the ${values.length} commonest of ${distinct})` : name}>
        ${values.map(({ value }) => html`<option key=${value} value=${`${name}=${value}`}>${name}: ${value}</option>`)}
      </optgroup>`,
      )}
    </select>
  </label>`;
}

// Every list ends by saying how much of it is shown.

import { isReport } from "../data/report.js";
import { counted, number } from "../format.js";
import { html, useLayoutEffect, useRef } from "../libraries.js";
import { useKept } from "../route.js";
import { Empty, Loaded } from "./layout.js";

const REST_IN_TABLES = "The tables beside this report have the rest.";
const CATCHING_UP = "The newest posts are still being counted.";

function shareOf({ shown, total, total_is_partial, among, found, more }, ...nouns) {
  if (among != null)
    return `${number(shown)} of ${counted(found, ...nouns)} found among the ${number(among)} that this report holds.`;
  if (total == null) return `The first ${counted(shown, ...nouns)}${more ? "; there are more" : ""}.`;
  return `${number(shown)} of ${total_is_partial ? "at least " : ""}${counted(Math.max(shown, total), ...nouns)}.`;
}

/**
 * "30 of 280 posts", with a button while `showMore` is given. When the button goes, the focus stays here.
 * `goesOn` is for a list that another view has more of.
 */
export function ListEnd({ noun, nouns, showMore, goesOn, ...extent }) {
  const [end, pressed] = [useRef(), useRef(false)];
  useLayoutEffect(() => {
    if (pressed.current && !showMore && document.activeElement === document.body)
      end.current.focus({ preventScroll: true });
  }, [Boolean(showMore)]);
  function press() {
    pressed.current = true;
    showMore();
  }
  const isCut = isReport && !showMore && !goesOn && !(extent.shown >= (extent.total ?? Infinity));
  return html`<div class="list-end" ref=${end} tabindex="-1">
    <span>${shareOf(extent, noun, nouns)}${isCut && ` ${REST_IN_TABLES}`}${extent.catching_up && ` ${CATCHING_UP}`}${extent.muted > 0 && ` ${number(extent.muted)} more muted.`}</span>
    ${showMore && html`<button type="button" onClick=${press}>Show more</button>`}
  </div>`;
}

/** A list from `useList`. Calls `children` with its items and its first page. `empty` is for when nothing matches. */
export const Listed = ({ list, noun, nouns, empty, children }) =>
  html`<${Loaded} answer=${list}>${(page) => {
    const { items, total, total_is_partial, among, found, more, pending, catching_up, muted } = page;
    if (pending)
      return html`<p class="empty loading" role="status">Working this out. A large store takes some seconds.</p>`;
    if (!items.length && total === 0 && !muted) return html`<${Empty}>${empty}<//>`;
    return html`${children(items, page)}<${ListEnd} noun=${noun} nouns=${nouns} shown=${items.length}
    ...${{ total, total_is_partial, among, found, more, catching_up, muted }} showMore=${list.showMore} />`;
  }}<//>`;

/** Items that are at hand, of `total`: the `first` few, then all of them. */
export function Unfolding({ items, total = items.length, first, noun, nouns, name = noun, children }) {
  const [isOpen, setOpen] = useKept(`unfolded ${name}`, false);
  const shown = isOpen ? items : items.slice(0, first);
  return html`${children(shown)}<${ListEnd} noun=${noun} nouns=${nouns} shown=${shown.length} total=${total}
    showMore=${shown.length < items.length && (() => setOpen(true))} />`;
}

/** The end of a list inside a larger answer, of which a server gives `limit` items and a report all that it has. */
export function PartEnd({ items, limit, setLimit, ...end }) {
  const hasMore = limit < (isReport ? items.length : end.total);
  return html`<${ListEnd} ...${end} shown=${Math.min(limit, items.length)} showMore=${hasMore && (() => setLimit(4 * limit))} />`;
}

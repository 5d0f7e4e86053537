// A group's posts on a timeline, an account a row. Acting together shows as marks that stand above one another.

import { toMinute, toSecond } from "../format.js";
import { html } from "../libraries.js";
import { useWidth } from "./width.js";

const ROW = 17;
const EDGE = 8;
const WIDEST_NAMES = 150;
const NAME_LETTER_WIDTH = 7;
const TICK_ROOM = 150;

function shortName(name, room) {
  const [letters, most] = [Array.from(name), Math.floor(room / NAME_LETTER_WIDTH)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
}

/** The lists below it offer the same links to the keyboard. */
export function TogetherChart({ group, chosen, burstLink, accountLink }) {
  const [frame, width] = useWidth();
  const { members, timeline } = group;
  const start = Date.parse(group.first_at);
  const length = Math.max(1, (Date.parse(group.last_at) - start) / 1000);
  const left = Math.min(WIDEST_NAMES, 0.32 * width);
  const xOf = (seconds) => left + EDGE + (seconds / length) * (width - left - 2 * EDGE);
  const yOf = (row) => (row + 0.5) * ROW;
  const bottom = members.length * ROW;
  const steps = Math.max(1, Math.floor((width - left) / TICK_ROOM) - 1);
  const ticks = Array.from({ length: steps + 1 }, (_, step) => (step * length) / steps);
  const isNarrow = width - left < 2 * TICK_ROOM;
  const bursts = Map.groupBy(timeline.bursts.keys(), (mark) => timeline.bursts[mark]);
  return html`<div ref=${frame}>${
    width > 0 &&
    html`<svg class="together" height=${bottom + (isNarrow ? 40 : 24)} role="img"
      aria-label="When each account posted in the group's bursts">
    ${members.map(
      ({ author }, row) => html`<a key=${author} href=${accountLink(author)} tabindex="-1">
        <title>${author}</title><text class="name" x=${left} y=${yOf(row)}>${shortName(author, left)}</text>
      </a>
      <line class="rule" x1=${left + EDGE} x2=${width - EDGE} y1=${yOf(row)} y2=${yOf(row)} />`,
    )}
    ${[...bursts].reverse().map(([burst, marks]) => {
      const points = marks.map((mark) => [xOf(timeline.seconds[mark]), yOf(timeline.rows[mark])]);
      points.sort((one, other) => one[1] - other[1]);
      return html`<a key=${burst} class=${burst === chosen ? "burst chosen" : "burst"} href=${burstLink(burst)} tabindex="-1">
        <title>${toSecond(start + 1000 * timeline.seconds[marks[0]])}</title>
        <path class="joined" d=${`M${points.join("L")}`} /><path class="marks" d=${`M${points.join("h0M")}h0`} />
      </a>`;
    })}
    ${ticks.map(
      (seconds, step) => html`<text class="tick" x=${xOf(seconds)} y=${bottom + (isNarrow && step ? 32 : 16)}
        text-anchor=${step === 0 ? "start" : step === steps ? "end" : "middle"}>${toMinute(start + 1000 * seconds)}</text>`,
    )}
  </svg>`
  }</div>`;
}

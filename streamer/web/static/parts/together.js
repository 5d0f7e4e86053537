// A group's posts on a timeline, an account a row. Acting together shows as marks that stand above one another.

import { toMinute, toSecond } from "../format.js";
import { html } from "../libraries.js";
import { useWidth } from "./width.js";

const ROW = 17;
const EDGE = 8;
const WIDEST_NAMES = 150;
const NAME_LETTER_WIDTH = 7.6;
const TICK_ROOM = 190;
const LEAST_MARGIN_SECONDS = 30;

function shortName(name, room) {
  const [letters, most] = [Array.from(name), Math.floor(room / NAME_LETTER_WIDTH)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
}

/** In seconds since the group's first post: its whole active period, or the time around one burst. */
function periodOf(group, burst) {
  if (burst == null) return [0, Math.max(1, (Date.parse(group.last_at) - Date.parse(group.first_at)) / 1000)];
  const seconds = group.timeline.seconds.filter((_, mark) => group.timeline.bursts[mark] === burst);
  const margin = Math.max(LEAST_MARGIN_SECONDS, (seconds.at(-1) - seconds[0]) / 2);
  return [seconds[0] - margin, seconds.at(-1) + margin];
}

function marksByBurst({ seconds, bursts }, [from, to]) {
  const marks = new Map();
  for (const [mark, burst] of bursts.entries()) {
    if (seconds[mark] < from || seconds[mark] > to) continue;
    if (!marks.has(burst)) marks.set(burst, []);
    marks.get(burst).push(mark);
  }
  return marks;
}

/** The lists beside it offer the same links to the keyboard. */
export function TogetherChart({ group, chosen, zoomed, burstLink, accountLink }) {
  const [frame, width] = useWidth();
  const { members, timeline } = group;
  const [from, to] = periodOf(group, zoomed ? chosen : undefined);
  const moment = (seconds) => Date.parse(group.first_at) + 1000 * seconds;
  const left = Math.min(WIDEST_NAMES, 0.34 * width);
  const xOf = (seconds) => left + EDGE + ((seconds - from) / (to - from)) * (width - left - 2 * EDGE);
  const yOf = (row) => (row + 0.5) * ROW;
  const bottom = members.length * ROW;
  const steps = Math.max(1, Math.floor((width - left) / TICK_ROOM) - 1);
  const ticks = Array.from({ length: steps + 1 }, (_, step) => from + (step * (to - from)) / steps);
  const isNarrow = width - left < 1.6 * TICK_ROOM;
  // What is drawn last lies on top.
  const bursts = [...marksByBurst(timeline, [from, to])]
    .reverse()
    .sort(([one], [other]) => (one === chosen) - (other === chosen));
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
    ${bursts.map(([burst, marks]) => {
      const points = marks.map((mark) => [xOf(timeline.seconds[mark]), yOf(timeline.rows[mark])]);
      return html`<a key=${burst} class=${burst === chosen ? "burst chosen" : "burst"} href=${burstLink(burst)} tabindex="-1">
        <title>${toSecond(moment(timeline.seconds[marks[0]]))}</title>
        ${(!zoomed || burst === chosen) && html`<path class="joined" d=${`M${points.join("L")}`} />`}
        <path class="marks" d=${`M${points.join("h0M")}h0`} />
      </a>`;
    })}
    ${ticks.map(
      (seconds, step) => html`<text class="tick" x=${xOf(seconds)} y=${bottom + (isNarrow && step ? 32 : 16)}
        text-anchor=${step === 0 ? "start" : step === steps ? "end" : "middle"}
      >${(to - from < 3600 ? toSecond : toMinute)(moment(seconds))}</text>`,
    )}
  </svg>`
  }</div>`;
}

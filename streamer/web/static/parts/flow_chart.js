// Bands from the values whose words were taken, on the left, to the values that took them.

import { number, sum } from "../format.js";
import { html } from "../libraries.js";

const MOST_VALUES = 7;
const BANDS_HEIGHT = 300;
const LEAST_ROW = 42;
const GAP = 8;

function totalsBy(flows, nameOf) {
  const totals = new Map();
  for (const flow of flows) totals.set(nameOf(flow), (totals.get(nameOf(flow)) ?? 0) + flow.amount);
  return totals;
}

/** The commonest values keep their places, in order. The rest share the last. */
function gathered(flows) {
  const ends = flows.flatMap(({ from, to, amount }) => [from, to].map((value) => ({ value, amount })));
  const values = [...totalsBy(ends, (end) => end.value)]
    .sort((one, other) => other[1] - one[1])
    .map(([value]) => value);
  const names =
    values.length > MOST_VALUES + 1
      ? [...values.slice(0, MOST_VALUES), `${values.length - MOST_VALUES} others`]
      : values;
  const places = new Map(values.map((value, at) => [value, Math.min(at, MOST_VALUES)]));
  const pairs = totalsBy(flows, ({ from, to }) => places.get(from) * names.length + places.get(to));
  const bands = [...pairs]
    .sort(([one], [other]) => one - other)
    .map(([pair, amount]) => ({ from: Math.floor(pair / names.length), to: pair % names.length, amount }));
  return { names, bands };
}

/** A row for each value on one side, tall enough for its name, and where each band meets it. */
function stacked(bands, side, scale) {
  const [rows, meets] = [[], new Map()];
  let top = 0;
  for (const [value, amount] of [...totalsBy(bands, (band) => band[side])].sort(([one], [other]) => one - other)) {
    const height = Math.max(LEAST_ROW, amount * scale + GAP);
    let at = top + (height - amount * scale) / 2;
    rows.push({ value, amount, height, barTop: at });
    for (const band of bands.filter((band) => band[side] === value)) {
      meets.set(band, at);
      at += band.amount * scale;
    }
    top += height;
  }
  return { rows, meets, height: top };
}

/** Each flow has `from`, `to` and an `amount` above zero. The names are HTML, so that they stay readable on a phone. */
export function FlowChart({ flows, unit }) {
  const { names, bands } = gathered(flows);
  const scale = BANDS_HEIGHT / sum(bands.map((band) => band.amount));
  const [left, right] = ["from", "to"].map((side) => stacked(bands, side, scale));
  const height = Math.max(left.height, right.height);
  const labels = ({ rows }) =>
    html`<ol>${rows.map(
      (row) => html`<li style=${{ height: `${row.height}px` }}>
    <bdi title=${names[row.value]}>${names[row.value]}</bdi><small>${number(row.amount)}</small>
  </li>`,
    )}</ol>`;
  const bars = ({ rows }, x) =>
    rows.map(
      (row) =>
        html`<rect class="tone-${row.value}" x=${x} width="2" y=${row.barTop} height=${Math.max(1, row.amount * scale)} />`,
    );
  function outline(band) {
    const [start, end, width] = [left.meets.get(band), right.meets.get(band), Math.max(1, band.amount * scale)];
    const [startFoot, endFoot] = [start + width, end + width];
    return `M2 ${start}C50 ${start} 50 ${end} 98 ${end}V${endFoot}C50 ${endFoot} 50 ${startFoot} 2 ${startFoot}Z`;
  }
  return html`<div class="flows">
    <p class="muted">Had it first</p><span /><p class="muted">Took it</p>
    ${labels(left)}
    <svg viewBox="0 0 100 ${height}" height=${height} preserveAspectRatio="none" role="img"
      aria-label="The flows of the table below, as bands">
      ${bands.map(
        (band) => html`<path class="tone-${band.from}" d=${outline(band)}>
        <title>${names[band.from]} to ${names[band.to]}: ${number(band.amount)} ${unit}</title>
      </path>`,
      )}
      ${bars(left, 0)}${bars(right, 98)}
    </svg>
    ${labels(right)}
  </div>`;
}

// A network of accounts, laid out by d3-force.

import { counted } from "../format.js";
import { html, useMemo, useRef } from "../libraries.js";
import { useWidth } from "./width.js";

const LAYOUT_TICKS = 300;
const MOST_LABELS = 24;
const MARGIN = 26;
const TALLEST = 540;
const LETTERING = 13;
const LETTER_WIDTH = 0.6 * LETTERING;

function accountsOf(edges, placed) {
  const accounts = new Map();
  for (const edge of edges) {
    for (const name of [edge.source, edge.target]) {
      if (!accounts.has(name)) accounts.set(name, { name, weight: 0, x: placed.get(name)?.x, y: placed.get(name)?.y });
      accounts.get(name).weight += edge.weight;
    }
  }
  const heaviest = Math.max(...[...accounts.values()].map((account) => account.weight));
  for (const account of accounts.values()) account.radius = 5 + 8 * Math.sqrt(account.weight / heaviest);
  return accounts;
}

/** Starts from the places that the accounts had, so that an update does not scatter the picture. */
function layOut(edges, placed) {
  const accounts = accountsOf(edges, placed);
  const links = edges.map((edge) => ({ source: accounts.get(edge.source), target: accounts.get(edge.target) }));
  const room = accounts.size <= MOST_LABELS ? 3 : 1;
  d3.forceSimulation([...accounts.values()])
    .alpha([...accounts.keys()].every((name) => placed.has(name)) ? 0.01 : 1)
    .force("links", d3.forceLink(links).distance(35 * room))
    .force("apart", d3.forceManyBody().strength(-70 * room ** 2))
    .force(
      "solid",
      d3.forceCollide((account) => account.radius + 3),
    )
    .force("x", d3.forceX().strength(0.09))
    .force("y", d3.forceY().strength(0.12))
    .stop()
    .tick(LAYOUT_TICKS);
  return accounts;
}

/** The accounts in pixels, fitted into this width. */
function fitted(accounts, width) {
  const [across, down] = ["x", "y"].map((axis) => Math.max(1, ...accounts.map((account) => Math.abs(account[axis]))));
  const scale = Math.min(1, (width / 2 - MARGIN) / across);
  const downScale = Math.min(1, 2 * scale, (TALLEST / 2 - MARGIN) / down); // a phone has height to spare
  const height = 2 * (Math.max(down * downScale, 80) + MARGIN);
  const place = ({ x, y, radius, ...account }) => ({
    ...account,
    x: width / 2 + x * scale,
    y: height / 2 + y * downScale,
    radius: Math.max(2.5, radius * Math.min(scale, downScale)),
  });
  return { height, placed: new Map(accounts.map((account) => [account.name, place(account)])) };
}

/** The heaviest accounts first, kept inside the picture, leaving out a name that would cover another. */
function labels(accounts, width) {
  const shown = [];
  const covers = (one, other) =>
    Math.abs(one.y - other.y) < 1.3 * LETTERING && Math.abs(one.x - other.x) < one.half + other.half;
  for (const { name, x, y, radius } of [...accounts].sort((one, other) => other.weight - one.weight)) {
    const half = Math.min(width, name.length * LETTER_WIDTH) / 2;
    const label = { name, half, x: Math.min(Math.max(x, half), width - half), y: y - radius - 4 };
    if (shown.length < Math.min(MOST_LABELS, width / 24) && !shown.some((other) => covers(label, other)))
      shown.push(label);
  }
  return shown;
}

/** The list beside it offers the same links to the keyboard. */
export function NetworkGraph({ edges, noun, isChosen, edgeLink, accountLink }) {
  const [frame, width] = useWidth();
  const laidOut = useRef(new Map());
  const pairs = JSON.stringify(edges.map((edge) => [edge.source, edge.target]).sort());
  laidOut.current = useMemo(() => layOut(edges, laidOut.current), [pairs]);
  const { height, placed } = fitted([...laidOut.current.values()], width);
  const accounts = [...placed.values()];
  return html`<div ref=${frame}>${
    width > 0 &&
    html`<svg class="network" height=${height} role="img" aria-label="The accounts and the links between them">
    ${edges.map((edge) => {
      const [from, to] = [placed.get(edge.source), placed.get(edge.target)];
      const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
      return html`<a class=${isChosen(edge) ? "edge chosen" : "edge"} href=${edgeLink(edge)} tabindex="-1">
        <title>${edge.source} and ${edge.target}: ${counted(edge.weight, noun)}</title>
        <line class="reach" ...${ends} /><line ...${ends} stroke-width=${1 + 2 * Math.sqrt(edge.weight / edges[0].weight)} />
      </a>`;
    })}
    ${accounts.map(
      ({ name, x, y, radius }) => html`<a href=${accountLink(name)} tabindex="-1">
      <title>${name}</title><circle cx=${x} cy=${y} r=${radius} />
    </a>`,
    )}
    ${labels(accounts, width).map(({ name, x, y }) => html`<text x=${x} y=${y} font-size=${LETTERING}>${name}</text>`)}
  </svg>`
  }</div>`;
}

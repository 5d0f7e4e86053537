// The coordination network, laid out by d3-force.

import { html, useMemo, useRef } from "../libraries.js";

const LAYOUT_TICKS = 300;
const MOST_LABELS = 24;
const MARGIN = 30;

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

function frameAround(accounts) {
  const [width, height] = ["x", "y"].map(
    (axis) => Math.max(...accounts.map((account) => Math.abs(account[axis]))) + MARGIN,
  );
  const [across, down] = [Math.max(width + MARGIN, 330), Math.max(height, 200)];
  return { box: `${-across} ${-down} ${2 * across} ${2 * down}`, lettering: Math.max(across / 30, down / 24) };
}

/** The heaviest accounts first, leaving out a name that would cover another. */
function labelled(accounts, lettering) {
  const shown = [];
  const covers = (one, other) =>
    Math.abs(one.y - other.y) < 1.4 * lettering &&
    Math.abs(one.x - other.x) < 0.3 * lettering * (one.name.length + other.name.length);
  for (const account of [...accounts].sort((one, other) => other.weight - one.weight)) {
    if (shown.length < MOST_LABELS && !shown.some((other) => covers(account, other))) shown.push(account);
  }
  return shown;
}

/** The list beside it offers the same links to the keyboard. */
export function NetworkGraph({ edges, chosen, edgeLink, accountLink }) {
  const placed = useRef(new Map());
  const pairs = JSON.stringify(edges.map((edge) => [edge.source, edge.target]).sort());
  const accounts = (placed.current = useMemo(() => layOut(edges, placed.current), [pairs]));
  const all = [...accounts.values()];
  const { box, lettering } = frameAround(all);
  return html`<svg class="network" viewBox=${box} role="img" aria-label="The accounts and the links between them">
    ${edges.map((edge) => {
      const [from, to] = [accounts.get(edge.source), accounts.get(edge.target)];
      const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
      return html`<a class=${edge === chosen ? "edge chosen" : "edge"} href=${edgeLink(edge)} tabindex="-1">
        <title>${edge.source} and ${edge.target}: ${edge.weight} texts</title>
        <line class="reach" ...${ends} /><line ...${ends} stroke-width=${1 + 3 * Math.sqrt(edge.weight / edges[0].weight)} />
      </a>`;
    })}
    ${all.map(
      ({ name, x, y, radius }) => html`<a href=${accountLink(name)} tabindex="-1">
      <title>${name}</title><circle cx=${x} cy=${y} r=${radius} />
    </a>`,
    )}
    ${labelled(all, lettering).map(
      ({ name, x, y, radius }) => html`
      <text x=${x} y=${y - radius - 4} font-size=${lettering}>${name}</text>`,
    )}
  </svg>`;
}

// Every cascade, filtered.

import { useList } from "../data/answers.js";
import { inReport, narrowed } from "../data/report.js";
import { html } from "../libraries.js";
import { CsvButton } from "../parts/csv.js";
import { Field, TimeRange } from "../parts/filters.js";
import { Card, Choice, Heading } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { CascadeRows } from "../parts/lists.js";

const CASCADE_ORDERS = [
  ["size", "Largest"],
  ["latest", "Latest"],
];
const WAYS = [
  ["", "Any"],
  ["copied", "Copied"],
  ["edited", "Edited"],
  ["reposted", "Reposted"],
  ["repeated", "Repeated"],
];
const SPREAD = {
  copied: (cascade) => cascade.copies,
  edited: (cascade) => cascade.variants - 1,
  reposted: (cascade) => cascade.reposts,
  repeated: (cascade) => cascade.repeats,
};

inReport("cascades", (page, { order, kind, min_size, since, until }) =>
  narrowed(page, "cascades", {
    keep: (one) =>
      (!SPREAD[kind] || SPREAD[kind](one) > 0) &&
      one.size >= (min_size ?? 0) &&
      (!since || Date.parse(one.last_at) >= Date.parse(since)) &&
      (!until || Date.parse(one.first_at) < Date.parse(until)),
    rank: (one) => (order === "latest" ? Date.parse(one.last_at) : one.size),
  }),
);

export function CascadesView({ route, status }) {
  const { order = "size", kind, min_size, since, until } = route.query;
  const list = useList("cascades", "cascades", { order, kind, min_size, since, until }, status.version);
  return html`
    <${Heading} title="Cascades" note="Passages that were posted more than once.">
      <${CsvButton} name="cascades" list=${list} />
    <//>
    <div class="filters">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${CASCADE_ORDERS} />
      <${Choice} route=${route} name="kind" label="How it spread" chosen=${kind} options=${WAYS} />
      <${Field} route=${route} name="min_size" label="At least" type="number" min="1" placeholder="2" />
      <${TimeRange} route=${route} status=${status} />
    </div>
    <${Card}>
      <${Listed} list=${list} noun="cascade" empty="No cascade fits these filters.">
        ${(cascades) => html`<${CascadeRows} cascades=${cascades} />`}
      <//>
    <//>`;
}

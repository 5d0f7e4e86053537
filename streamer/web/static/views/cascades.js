// Every cascade, filtered.

import { useList } from "../data/answers.js";
import { recounted } from "../data/recount.js";
import { held, inReport, leadingPart, narrowed } from "../data/report.js";
import { html } from "../libraries.js";
import { CsvButton, cascadeRow } from "../parts/csv.js";
import { ColumnFilter, Field, TimeRange } from "../parts/filters.js";
import { Card, Choice, Heading } from "../parts/layout.js";
import { Listed } from "../parts/listed.js";
import { CascadeRows } from "../parts/lists.js";
import { CascadeView } from "./cascade.js";

export const CASCADE_PAGES = [{ view: "cascades", label: "Cascades", list: CascadesView, one: CascadeView }];

const ORDERS = [
  ["size", "Largest"],
  ["copies", "Most copies"],
  ["authors", "Most accounts"],
  ["latest", "Latest"],
];
const WAYS = [
  ["", "Any"],
  ["copied", "Copied"],
  ["edited", "Edited"],
  ["reposted", "Reposted"],
  ["repeated", "Repeated"],
  ["disputed", "Disputed"],
];
const SPREAD = {
  copied: (cascade) => cascade.copies,
  edited: (cascade) => cascade.variants - 1,
  reposted: (cascade) => cascade.reposts,
  repeated: (cascade) => cascade.repeats,
  disputed: (cascade) => cascade.disputes,
};

function heldCascades(page, { order = "size", kind, min_size, since, until, where, author }) {
  if (author != null) {
    const { began, originated, tied_first } = held(`authors/${author}`);
    return { cascades: began, total: originated + tied_first };
  }
  const isScoped = since || until || where;
  const counted = isScoped ? page.cascades.flatMap((one) => recounted(one, { since, until, where })) : page.cascades;
  const score = (one) => (order === "latest" ? Date.parse(one.last_at) : one[order]);
  const found = narrowed({ ...page, cascades: counted }, "cascades", {
    keep: (one) => one.size >= Math.max(1, min_size ?? 1) && (!Object.hasOwn(SPREAD, kind) || SPREAD[kind](one) > 0),
  });
  found.cascades.sort(
    (one, other) => one.is_template - other.is_template || score(other) - score(one) || other.size - one.size,
  );
  if (!isScoped) return leadingPart(found, "cascades");
  return counted.length < page.total ? { ...found, total: null, among: counted.length } : found;
}
inReport("cascades", heldCascades);

function CascadesView({ route, status }) {
  const { order = "size", kind, min_size, since, until, where } = route.query;
  const list = useList("cascades", "cascades", { order, kind, min_size, since, until, where }, status.version);
  const scope = since || until || where ? " The figures count only the posts that fit the filters." : "";
  return html`
    <${Heading} title="Cascades" note=${`Passages that were posted more than once.${scope}`}>
      <${CsvButton} name="cascades" list=${list} toRow=${cascadeRow} />
    <//>
    <div class="filters">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${ORDERS} />
      <${Choice} route=${route} name="kind" label="How it spread" chosen=${kind} options=${WAYS} />
    </div>
    <div class="filters">
      <${Field} route=${route} name="min_size" label="At least" type="number" min="1" max="1000000000" placeholder="posts" />
      <${TimeRange} route=${route} status=${status} />
      <${ColumnFilter} route=${route} status=${status} />
    </div>
    <${Card}>
      <${Listed} list=${list} noun="cascade" empty="No cascade fits these filters.">
        ${(cascades) => html`<${CascadeRows} cascades=${cascades} order=${order} />`}
      <//>
    <//>`;
}

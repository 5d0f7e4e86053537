// Which kinds of account copy which, by the values of a kept column.

import { askList, useAnswer } from "../data/answers.js";
import { canOpen, inReport, isReport, narrowed } from "../data/report.js";
import { counted, duration, number } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, listRows } from "../parts/csv.js";
import { Select, TimeRange, useColumns } from "../parts/filters.js";
import { FlowChart } from "../parts/flow_chart.js";
import { Card, Choice, Empty, Heading, Loaded, Table } from "../parts/layout.js";
import { Unfolding } from "../parts/listed.js";

export const FLOW_PAGES = [{ view: "flows", label: canOpen("flows") ? "Flows" : undefined, list: FlowsView }];

const MEASURES = [
  ["copies", "Copies"],
  ["reposts", "Reposts"],
];
const PAIRS = [
  ["", "All pairs"],
  ["across", "Between different values"],
];
const MOST_FLOWS = 2000;
const FIRST_FLOWS = 15;

const nameOf = (value) => value ?? "(no value)";
const COLUMNS = [
  { label: "From", cell: (flow) => html`<bdi>${nameOf(flow.from)}</bdi>` },
  { label: "To", cell: (flow) => html`<bdi>${nameOf(flow.to)}</bdi>` },
  { label: "Copies", numeric: true, cell: (flow) => number(flow.copies) },
  { label: "Reposts", numeric: true, cell: (flow) => number(flow.reposts) },
  { label: "Median delay", numeric: true, cell: ({ median_lag_seconds: lag }) => lag != null && duration(lag) },
];

inReport("flows", (pages, { by }) => pages[by] && narrowed(pages[by], "flows", {}));

function FlowsView({ route, status }) {
  return html`<${Loaded} answer=${useColumns(status)}>${({ columns }) =>
    columns.length
      ? html`<${Flows} route=${route} status=${status} columns=${columns} />`
      : html`<${Heading} title="Flows" /><${Card}><${Empty}>
      Flows show which kinds of account copy which. They need a column that tells the kinds apart:
      read the posts with <code>--keep-columns NAME</code>.
    <//><//>`}<//>`;
}

function Flows({ route, status, columns }) {
  const { by = columns[0].name, measure = "copies", pairs, since, until } = route.query;
  const query = { by, ...(!isReport && { since, until }) };
  const answer = useAnswer(() => askList("flows", "flows", { ...query, limit: MOST_FLOWS }), query, status.version);
  const keep = (flow) => !pairs || flow.from !== flow.to;
  const rows = async () => listRows(await askList("flows", "flows", query), (flow) => (keep(flow) ? flow : []));
  return html`
    <${Heading} title="Flows" note="How text passed between kinds of account."><${CsvButton} name="flows" rows=${rows} /><//>
    <div class="filters">
      <${Select} route=${route} name="by" label="By" chosen=${by} options=${columns.map(({ name }) => [name, name])} />
      <${Choice} route=${route} name="measure" label="Measure" chosen=${measure} options=${MEASURES} />
      <${Choice} route=${route} name="pairs" label="Pairs" chosen=${pairs} options=${PAIRS} />
      ${!isReport && html`<${TimeRange} route=${route} status=${status} />`}
    </div>
    <${Loaded} answer=${answer}>${(page) =>
      html`<${FlowCards} page=${page} measure=${measure === "reposts" ? measure : "copies"} flows=${page.items.filter(keep)} />`}<//>`;
}

function FlowCards({ page: { items, total, uncredited }, flows, measure }) {
  const ranked = [...flows].sort((one, other) => other[measure] - one[measure]);
  const drawn = ranked
    .filter((flow) => flow[measure] > 0)
    .map((flow) => ({ from: nameOf(flow.from), to: nameOf(flow.to), amount: flow[measure] }));
  const leftOut = [
    uncredited.outside_data &&
      `${counted(uncredited.outside_data, "copy or repost", "copies and reposts")} whose original is outside the data`,
    uncredited.tied && `${counted(uncredited.tied, "post")} at the same time as a possible source`,
    items.length < total && `the smallest ${number(total - items.length)} of ${number(total)} flows`,
  ].filter(Boolean);
  return html`
    <${Card}>
      ${drawn.length ? html`<${FlowChart} flows=${drawn} unit=${measure} />` : html`<${Empty}>No ${measure} to draw.<//>`}
      ${leftOut.length > 0 && html`<p class="muted footnote">Left out: ${leftOut.join("; ")}.</p>`}
    <//>
    ${
      ranked.length > 0 &&
      html`<${Card}><${Unfolding} items=${ranked} total=${ranked.length + total - items.length} first=${FIRST_FLOWS} noun="flow">
      ${(shown) => html`<${Table} columns=${COLUMNS} rows=${shown} name=${(flow) => JSON.stringify([flow.from, flow.to])} />`}
    <//><//>`
    }`;
}

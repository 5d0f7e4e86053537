// Every cascade, filtered.

import { askList, useList } from "../data/answers.js";
import { isReport } from "../data/report.js";
import { counted } from "../format.js";
import { html } from "../libraries.js";
import { CsvButton, MOST_CSV_ROWS } from "../parts/csv.js";
import { Card, Choice, Empty, Heading, Loaded, More } from "../parts/layout.js";
import { CascadeRows } from "../parts/lists.js";
import { linkWith } from "../route.js";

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

const Field = ({ route, name, label, ...input }) => html`<label>${label}
  <input ...${input} defaultValue=${route.query[name]}
    onChange=${(event) => location.assign(linkWith(route, { [name]: event.target.value }))} />
</label>`;

export function CascadesView({ route, status }) {
  const { order = "size", kind, min_size, since, until } = route.query;
  const query = { order, kind, min_size, since, until };
  const list = useList("cascades", "cascades", query, status.version);
  const everything = async () => (await askList("cascades", "cascades", { ...query, limit: MOST_CSV_ROWS })).items;
  const held = isReport ? "This report holds the largest, and those of its topics." : "";
  const note = `${counted(status.totals.cascades, "passage")} posted more than once. ${held}`;
  return html`
    <${Heading} title="Cascades" note=${note}><${CsvButton} name="cascades" rows=${everything} /><//>
    <div class="filters">
      <${Choice} route=${route} name="order" label="Order" chosen=${order} options=${CASCADE_ORDERS} />
      <${Choice} route=${route} name="kind" label="How it spread" chosen=${kind} options=${WAYS} />
      <${Field} route=${route} name="min_size" label="At least" type="number" min="2" placeholder="2" />
      ${
        status.totals.newest_at &&
        html`
        <${Field} route=${route} name="since" label="From" type="date" />
        <${Field} route=${route} name="until" label="Before" type="date" />`
      }
    </div>
    <${Card}>
      <${Loaded} answer=${list}>${({ items }) =>
        items.length
          ? html`<${CascadeRows} cascades=${items} />`
          : html`<${Empty}>No cascade fits. Loosen the filters, or wait for more posts.<//>`}<//>
      <${More} onClick=${list.showMore} />
    <//>`;
}

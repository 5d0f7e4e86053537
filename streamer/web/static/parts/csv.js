// CSV downloads. As in the exported files, no text can run as a formula.

import { html, useState } from "../libraries.js";

export const MOST_CSV_ROWS = 10000;

const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel garbles every letter outside ASCII

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = FORMULA.test(value) && !/^-\d+$/.test(value) ? `'${value}` : value;
  return `"${inert.replaceAll('"', '""')}"`;
}

function saveCsv(name, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => csvCell(row[column])))];
  const file = new Blob([BYTE_ORDER_MARK, ...lines.map((cells) => `${cells.join(",")}\r\n`)], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${name}.csv` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** `rows` gives flat records, or a promise of them. */
export function CsvButton({ name, rows }) {
  const [label, setLabel] = useState("Download CSV");
  async function download() {
    setLabel("Preparing…");
    try {
      const found = await rows();
      saveCsv(name, found);
      setLabel(found.length === MOST_CSV_ROWS ? "Saved the first 10,000 rows" : "Download CSV");
    } catch {
      setLabel("Download failed: try again");
    }
  }
  return html`<button type="button" onClick=${download}>${label}</button>`;
}

export const postRow = ({ post_id, author, at, url, text }) => ({ post_id, author, at, url, text });

export const topicRow = ({ sizes, example_ids, timeline, examples, subtopics, cascades, ...topic }) => ({
  ...topic,
  terms: topic.terms.join(" "),
});

export const matchRow = ({ source, changes, ...match }) => ({
  ...match,
  source_text: source.text,
  changes: changes.map((change) => `[${change.removed}] → [${change.added}]`).join(" "),
});

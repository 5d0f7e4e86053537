// CSV downloads. As in the exported files, no text can run as a formula.

import { useAction } from "../data/answers.js";
import { isReport } from "../data/report.js";
import { number } from "../format.js";
import { html, useState } from "../libraries.js";
import { ActionProblem } from "./layout.js";

const LONGEST_EXCERPT = 1200;
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel garbles every letter outside ASCII

function csvCell(value) {
  if (value && typeof value === "object")
    return csvCell(Array.isArray(value) ? value.join(" ") : JSON.stringify(value));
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

/** The whole of a list from `useList`, or of what `askList` gave, as `toRow` makes its rows. */
export const listRows = ({ items, total, among }, toRow = (item) => item) => ({
  rows: items.flatMap(toRow),
  held: items.length,
  total: among == null ? total : null,
});

/**
 * Saves the whole of `list`, or else what `rows` gives: flat records, `listRows`, or a promise of either.
 * A file that is only a part, as a report's may be, says so in its name and beside the button.
 */
export function CsvButton({ name, list, toRow, rows, label = "Download CSV" }) {
  const action = useAction();
  const [progress, setProgress] = useState(0);
  const [note, setNote] = useState();
  async function download() {
    setProgress(0);
    setNote();
    const found = list ? listRows(await list.whole(setProgress), toRow) : await rows(setProgress);
    const { rows: records, held, total } = Array.isArray(found) ? { rows: found, held: 0, total: 0 } : found;
    const share = total == null ? `only ${held}` : held < total ? `only ${held} of ${total}` : "";
    saveCsv(`${name} ${share}`.trim().replaceAll(" ", "-"), records);
    if (share) setNote(`Saved ${share}.${isReport ? " The tables beside this report have the rest." : ""}`);
  }
  return html`<button type="button" onClick=${() => action.run(download)}>
      ${action.busy ? `Preparing… ${progress ? number(progress) : ""}` : label}
    </button>
    ${note && html`<span class="muted" role="status">${note}</span>`}
    <${ActionProblem} action=${action} />`;
}

const isCut = ({ text, text_length }) => text_length > Array.from(text).length;

/** Only a report cuts a text here, and then a column says so. */
export const postRow = (post) => {
  const { post_id, author, at, url, text, columns } = post;
  const row = { post_id, author, at, url, text, ...(isCut(post) && { text_is_cut: true }) };
  return { ...row, ...columns, ...row };
};

export const cascadeRow = (cascade) => {
  const isBrief = isReport && Array.from(cascade.text).length > LONGEST_EXCERPT;
  return { ...cascade, ...(isBrief && { text_is_cut: true }) };
};

export const matchRow = ({ source, changes, ...match }) => ({
  ...match,
  source_text: source.text,
  ...(isCut(source) && { source_text_is_cut: true }),
  changes: changes.map((change) => `[${change.removed}] → [${change.added}]`).join(" "),
});

// Every class in a table that can be sorted and searched.
/** @import { Matrix } from "./matrix.js" */
import { button, el } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { amount, decimal, plural } from "./figures.js";
import { metric, shown, whyUndefined } from "./metrics.js";

const METRICS = ["precision", "recall", "f1"];

/** @type {(matrix: Matrix) => Record<string, string>} */
const titlesOf = ({ rocAuc, isMultilabel }) => ({
  label: isMultilabel ? "Label" : "Class",
  ...Object.fromEntries(METRICS.map((name) => [name, ENTRIES[name].title])),
  ...(rocAuc && { roc_auc: "ROC AUC" }),
  actual: "Actual",
  predicted: "Predicted",
});

/** @param {Matrix} matrix */
export function sortsOf(matrix) {
  return Object.keys(titlesOf(matrix)).flatMap((key) => [key, `-${key}`]);
}

/**
 * @param {Matrix} matrix
 * @param {{ sort: string, search: string, shown: number, chosen: number }} view
 *   A minus before `sort` means descending.
 * @param {(change: { sort?: string, shown?: number }) => void} change
 * @param {(index: number) => HTMLElement} link
 */
export function classTable(matrix, view, change, link) {
  const [key, direction] = view.sort.startsWith("-") ? [view.sort.slice(1), -1] : [view.sort, 1];
  /** @type {(row: number, column: string) => number} */
  const figureOf = (row, column) => {
    if (column === "actual" || column === "predicted") return matrix[column](row);
    if (column === "roc_auc") return Number(matrix.rocAuc?.[row]);
    return column === "label" ? row : metric(column, matrix.measured[row]);
  };
  const wanted = view.search.trim().toLowerCase();
  const found = [...matrix.labels.keys()]
    .filter((row) => matrix.labels[row].toLowerCase().includes(wanted))
    .map((row) => ({
      row,
      value: figureOf(row, key),
      isExact: matrix.labels[row].toLowerCase() === wanted,
    }))
    .map((item) => ({ ...item, value: Number.isNaN(item.value) ? -1 : item.value }))
    .sort((a, b) => Number(b.isExact) - Number(a.isExact) || direction * (a.value - b.value));

  const headers = Object.entries(titlesOf(matrix)).map(([column, title]) => {
    const sorted = column === key && (direction > 0 ? "ascending" : "descending");
    const sort = () => change({ sort: view.sort === column ? `-${column}` : column });
    const attributes = { scope: "col", class: column === "label" && "words", "aria-sort": sorted };
    return el(
      "th",
      attributes,
      button(title, sort, { class: "link", "data-key": `sort ${column}` }),
    );
  });
  const rows = found.slice(0, view.shown).map(({ row }) =>
    el(
      "tr",
      { class: row === view.chosen && "chosen" },
      el("th", { scope: "row", class: "words" }, link(row)),
      ...METRICS.map((name) => {
        const reason = whyUndefined(name, matrix.measured[row], true);
        return el("td", {}, shown(name, figureOf(row, name)), reason && el("small", {}, reason));
      }),
      ...(matrix.rocAuc ? [areaCell(matrix.rocAuc[row])] : []),
      el("td", {}, amount(matrix.actual(row))),
      el("td", {}, amount(matrix.predicted(row))),
    ),
  );
  const table = el(
    "table",
    { class: "classes" },
    el("thead", {}, el("tr", {}, ...headers)),
    el("tbody", {}, ...rows),
  );
  const foot = el(
    "p",
    { class: "quiet" },
    `${amount(rows.length)} of ${plural(found.length, matrix.noun)} `,
  );
  if (rows.length < found.length) {
    foot.append(
      button("Show more", () => change({ shown: view.shown * 4 }), { "data-key": "more" }),
    );
  }
  return [el("div", { class: "scroll", tabindex: 0 }, table), foot];
}

/** @param {number | string} area Or why there is none. */
function areaCell(area) {
  return el("td", {}, decimal(Number(area)), typeof area === "string" ? el("small", {}, area) : "");
}

// The matrix in colour: a table of some or all classes, and a map of the whole when it is large.
/** @import { Cell, Matrix } from "./matrix.js" */
import { button, el } from "./dom.js";
import { amount, percent, plural } from "./figures.js";
import { isolated } from "./names.js";

/**
 * @typedef {object} Look
 * @property {string} values "counts", "rows" or "columns".
 * @property {boolean} muted Whether the diagonal gives up its colour to the errors.
 * @property {number} chosen The chosen class, or -1.
 * @property {string} cell The row and column of the cell whose cases are listed.
 */

export const LARGEST_TABLE = 24;
const MOST_CONFUSED = 16;
const MAP_PIXELS = 500;

/**
 * @param {Matrix} matrix
 * @param {Look} look
 * @param {(index: number) => HTMLElement} link
 * @param {(cell: string) => void} open
 */
export function heatTable(matrix, look, link, open) {
  const isWhole = matrix.size <= LARGEST_TABLE;
  const rows = isWhole
    ? [...matrix.labels.keys()]
    : matrix.mostConfused(MOST_CONFUSED, look.chosen);
  const columns = matrix.invalid ? [...rows, matrix.size] : rows;
  const [inRows, inColumns] = [new Set(rows), new Set(columns)];
  const cells = matrix.cells.filter(({ row }) => inRows.has(row));
  const visible = cells.filter(({ column }) => inColumns.has(column));
  const counts = new Map(visible.map(({ row, column, count }) => [`${row} ${column}`, count]));
  const strength = shading(matrix, look, visible);

  /** @type {(row: number, column: number) => HTMLElement} */
  const cell = (row, column) => {
    const here = { row, column, count: counts.get(`${row} ${column}`) ?? 0 };
    const value = figureOf(matrix, look, here);
    const kind = !here.count ? "empty" : row !== column ? "wrong" : look.muted ? "muted" : "right";
    const attributes = {
      class: kind,
      style: `--strength: ${strength(here).toFixed(3)}`,
      title: describe(matrix, look, here),
      "data-cell": `${row} ${column}`,
    };
    const td = el("td", attributes, look.values === "counts" ? amount(value) : percent(value, 0));
    if (matrix.ids && here.count) {
      const key = attributes["data-cell"];
      const opener = button("", () => open(key), {
        class: "opener",
        "aria-label": `${attributes.title}: list the cases`,
        "aria-expanded": String(key === look.cell),
        "data-key": `cell ${key}`,
      });
      td.append(opener);
    }
    return td;
  };
  const isTall = columns.length > 6 && columns.some((column) => matrix.name(column).length > 4);
  /** @type {(scope: string, index: number) => HTMLElement} */
  const header = (scope, index) =>
    el("th", { scope, class: index === look.chosen && "chosen" }, link(index));
  const table = el(
    "table",
    {
      class: `heat ${isTall ? "tall" : ""} ${columns.length <= 6 ? "roomy" : ""}`,
      style: `--columns: ${columns.length}`,
    },
    el(
      "tr",
      {},
      el("td", { class: "corner" }, "predicted →\ntrue ↓"),
      ...columns.map((column) => header("col", column)),
      el("th", { scope: "col", class: "total" }, "Total"),
    ),
    ...rows.map((row) =>
      el(
        "tr",
        {},
        header("row", row),
        ...columns.map((column) => cell(row, column)),
        el("td", { class: "total" }, amount(matrix.actual(row))),
      ),
    ),
    el(
      "tr",
      {},
      el("th", { scope: "row", class: "total" }, "Total"),
      ...columns.map((column) => el("td", { class: "total" }, amount(matrix.predicted(column)))),
      el("td"),
    ),
  );
  const which =
    look.chosen < 0
      ? "in the commonest confusions"
      : `most confused with ${isolated(matrix.name(look.chosen))}`;
  const notes = [
    !isWhole &&
      `Of ${plural(matrix.size, "class")}, those ${which}. Totals and shares are of all classes.`,
    table.textContent?.includes("—") && "— marks a share of no cases.",
    matrix.rocAuc && "Click a class for its own threshold.",
    matrix.ids && "Click a cell for the cases behind it.",
  ];
  const note = el("p", { class: "quiet" }, notes.filter(Boolean).join(" "));
  return [el("div", { class: "scroll", tabindex: 0 }, table), note];
}

/**
 * Every class at once, a pixel for each cell or block of cells. A click chooses the row's class.
 * @param {Matrix} matrix
 * @param {Look} look
 * @param {(index: number) => void} choose
 */
export function heatOverview(matrix, look, choose) {
  const block = Math.ceil((matrix.size + 1) / MAP_PIXELS);
  const side = Math.ceil((matrix.size + (matrix.invalid ? 1 : 0)) / block);
  const canvas = el("canvas", {
    width: side,
    height: side,
    class: matrix.size <= 200 && "coarse",
    role: "img",
    "aria-label": "The whole matrix",
  });
  const strength = shading(matrix, look, matrix.cells);
  const cells = matrix.cells.filter((c) => !look.muted || c.row !== c.column);
  const context = canvas.getContext("2d");
  const colours = getComputedStyle(document.documentElement);
  const [right, wrong] = ["--tp", "--fn"].map((name) => colours.getPropertyValue(name));
  if (context) {
    const size = matrix.size > 200 ? 2 : 1; // a lone pixel among so many would not be seen
    for (const cell of cells) {
      context.fillStyle = cell.row === cell.column ? right : wrong;
      context.globalAlpha = strength(cell);
      context.fillRect(Math.floor(cell.column / block), Math.floor(cell.row / block), size, size);
    }
  }
  /** @param {MouseEvent} event */
  const nearest = ({ offsetX, offsetY }) => {
    const [x, y] = [offsetX, offsetY].map(
      (offset) => (offset / canvas.clientWidth) * side * block - 0.5,
    );
    const distance = (/** @type {Cell} */ { row, column }) => (row - y) ** 2 + (column - x) ** 2;
    return cells.reduce(
      (best, cell) => (distance(cell) < distance(best) ? cell : best),
      matrix.cells[0],
    );
  };
  canvas.addEventListener(
    "mousemove",
    (event) => (canvas.title = describe(matrix, look, nearest(event))),
  );
  canvas.addEventListener("click", (event) => choose(nearest(event).row));
  return canvas;
}

/**
 * @param {Matrix} matrix
 * @param {Look} look
 * @param {Cell} cell
 */
function figureOf(matrix, { values }, { row, column, count }) {
  if (values === "counts") return count;
  return count / (values === "rows" ? matrix.actual(row) : matrix.predicted(column));
}

/**
 * Each cell's depth of colour, from 0 to 1. The root keeps small errors visible.
 * @param {Matrix} matrix
 * @param {Look} look
 * @param {Cell[]} cells
 * @returns {(cell: Cell) => number}
 */
function shading(matrix, look, cells) {
  const coloured = cells.filter(({ row, column }) => !look.muted || row !== column);
  const largest = coloured.reduce((most, cell) => Math.max(most, figureOf(matrix, look, cell)), 0);
  const full = look.muted || look.values === "counts" ? largest : 1;
  return (cell) => Math.min(Math.sqrt(figureOf(matrix, look, cell) / full) || 0, 1);
}

/**
 * @param {Matrix} matrix
 * @param {Look} look
 * @param {Cell} cell
 */
function describe(matrix, { values }, { row, column, count }) {
  const [truth, answer] = [row, column].map((index) => isolated(matrix.name(index)));
  const share =
    values === "columns"
      ? `${percent(count / matrix.predicted(column))} of those predicted as ${answer}`
      : `${percent(count / matrix.actual(row))} of ${truth}`;
  return `${truth} predicted as ${answer}: ${amount(count)} (${share})`;
}

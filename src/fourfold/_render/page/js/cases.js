// Some of the cases behind a cell, by their ids.
/** @import { Counts } from "./entries.js" */
/** @import { Matrix } from "./matrix.js" */
/** @import { Sweep } from "./sweep.js" */
import { CELLS } from "./cells.js";
import { el } from "./dom.js";
import { amount, exact } from "./figures.js";
import { isolated } from "./names.js";
import { revive } from "./sweep.js";

/** @typedef {Record<keyof Counts, [string, number | string][]>} Extremes Ids with their scores. */

/**
 * The cases of a cell at a threshold, those farthest from it first.
 * @param {Extremes} extremes For each cell, the cases that are the first to enter it.
 * @param {keyof Counts} cell
 * @param {Sweep} sweep
 * @param {number} threshold
 * @param {boolean} isWeighted
 */
export function casesAt(extremes, cell, sweep, threshold, isWeighted) {
  const isFlagged = cell === "tp" || cell === "fp";
  const found = extremes[cell].filter(([, s]) => sweep.flags(threshold, revive(s)) === isFlagged);
  const end = isFlagged === sweep.sign > 0 ? "highest" : "lowest";
  const note = `${extent(found.length, sweep.at(threshold)[cell], !isWeighted)}, the ${end} score first`;
  return listing(
    CELLS[cell].word,
    found.length ? note : "none",
    found.map(([id, score]) => [id, exact(revive(score))]),
  );
}

/**
 * The cases of one cell of the heat map.
 * @param {Matrix} matrix
 * @param {string} key Its row and column.
 */
export function casesOfCell(matrix, key) {
  const cell = matrix.cells.find(({ row, column }) => `${row} ${column}` === key);
  if (!cell) return [];
  const title = `${nameOf(matrix, cell.row)} predicted as ${nameOf(matrix, cell.column)}`;
  const ids = matrix.ids?.[key] ?? [];
  return listing(
    title,
    extent(ids.length, cell.count, !matrix.isWeighted),
    ids.map((id) => [id, ""]),
  );
}

/**
 * The cases of one of a class's four cells, taken in turn from the cells that make it up.
 * @param {Matrix} matrix
 * @param {number} chosen
 * @param {keyof Counts} name
 */
export function casesOfClass(matrix, chosen, name) {
  const [isTrue, isPredicted] = [name === "tp" || name === "fn", name === "tp" || name === "fp"];
  const found = matrix.cells
    .filter((c) => (c.row === chosen) === isTrue && (c.column === chosen) === isPredicted)
    .sort((a, b) => b.count - a.count)
    .flatMap(({ row, column }) =>
      (matrix.ids?.[`${row} ${column}`] ?? []).map((id, turn) => ({ id, turn, row, column })),
    )
    .sort((a, b) => a.turn - b.turn)
    .slice(0, matrix.mostIds);
  return listing(
    CELLS[name].word,
    extent(found.length, matrix.byClass[chosen][name], !matrix.isWeighted),
    found.map(({ id, row, column }) => [id, `${nameOf(matrix, row)} → ${nameOf(matrix, column)}`]),
  );
}

/** @type {(matrix: Matrix, index: number) => string} */
function nameOf(matrix, index) {
  return isolated(matrix.name(index));
}

/** @type {(listed: number, count: number, isOfRows: boolean) => string} */
function extent(listed, count, isOfRows) {
  if (!listed) return count ? "the page holds none of these cases" : "none";
  return isOfRows
    ? `${listed} of ${amount(count)}`
    : `${listed} rows, of a total of ${amount(count)}`;
}

/** @type {(title: string, note: string, items: [string, string][]) => HTMLElement[]} */
function listing(title, note, items) {
  const item = (/** @type {[string, string]} */ [id, detail]) =>
    el("li", {}, el("bdi", {}, id), " ", el("small", {}, detail));
  return [el("h3", {}, `${title} `, el("small", {}, note)), el("ul", {}, ...items.map(item))];
}

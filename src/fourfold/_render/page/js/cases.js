// Some of the cases behind a cell, by their ids.
/** @import { Counts } from "./entries.js" */
/** @import { Matrix } from "./matrix.js" */
/** @import { Sweep } from "./sweep.js" */
import { CELLS } from "./cells.js";
import { el } from "./dom.js";
import { exact } from "./figures.js";
import { revive } from "./sweep.js";

/** @typedef {Record<keyof Counts, [string, number | string][]>} Extremes Ids with their scores. */

/**
 * The cases of a cell at a threshold, those farthest from it first.
 * @param {Extremes} extremes For each cell, the cases that are the first to enter it.
 * @param {number} most
 * @param {keyof Counts} cell
 * @param {Sweep} sweep
 * @param {number} threshold
 */
export function casesAt(extremes, most, cell, sweep, threshold) {
  const isFlagged = cell === "tp" || cell === "fp";
  const found = extremes[cell].filter(([, s]) => sweep.flags(threshold, revive(s)) === isFlagged);
  const end = isFlagged === sweep.sign > 0 ? "highest" : "lowest";
  const note = found.length < most ? `${end} score first` : `the ${most} ${end} scores`;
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
  const title = `${matrix.name(cell.row)} predicted as ${matrix.name(cell.column)}`;
  const ids = matrix.ids?.[key] ?? [];
  return listing(
    title,
    extent(ids.length, cell.count, matrix),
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
    extent(found.length, matrix.byClass[chosen][name], matrix),
    found.map(({ id, row, column }) => [id, `${matrix.name(row)} → ${matrix.name(column)}`]),
  );
}

/** @type {(listed: number, count: number, matrix: Matrix) => string} */
function extent(listed, count, { mostIds }) {
  if (!listed) return count ? "the page holds no ids for this cell" : "none";
  return `${listed} listed${listed < mostIds ? "" : ", the most that the page holds"}`;
}

/** @type {(title: string, note: string, items: [string, string][]) => HTMLElement[]} */
function listing(title, note, items) {
  const item = (/** @type {[string, string]} */ [id, detail]) =>
    el("li", {}, el("bdi", {}, id), " ", el("small", {}, detail));
  return [el("h3", {}, `${title} `, el("small", {}, note)), el("ul", {}, ...items.map(item))];
}

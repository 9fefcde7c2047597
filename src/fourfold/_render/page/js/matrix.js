// A confusion matrix as its non-zero cells. Classes are known by their row.
/** @import { Counts } from "./entries.js" */
import { toldApart } from "./names.js";

/**
 * @typedef {object} MatrixData
 * @property {string[]} labels
 * @property {number | null} positive
 * @property {boolean} [areEstimates] Whether the counts come from a labelled sample.
 * @property {boolean} isMultilabel If so, there are no cells.
 * @property {number[]} true
 * @property {number[]} pred One past the last class means an invalid prediction.
 * @property {number[]} count
 * @property {Record<keyof Counts, number[]>} byClass
 * @property {Record<keyof Counts, number[]> | null} restated The same at the report's prevalence.
 * @property {Counts | null} money That of the positive class's four cells.
 * @property {Record<string, string[]>} [ids] Some of each cell's, by its row and column.
 * @property {number} [mostIds]
 * @property {boolean} [isWeighted] Whether a row may stand for more or less than one case.
 * @property {(number | string)[]} [rocAuc] Each class's against the rest, or why it has none.
 */

/** @typedef {{ row: number, column: number, count: number }} Cell */

export class Matrix {
  /** @param {MatrixData} data */
  constructor(data) {
    /** @type {(lists: MatrixData["byClass"]) => Counts[]} */
    const each = ({ tp, fp, fn, tn }) =>
      data.labels.map((_, i) => ({ tp: tp[i], fp: fp[i], fn: fn[i], tn: tn[i] }));
    this.labels = data.labels;
    this.shortLabels = toldApart(data.labels);
    this.positive = data.positive;
    this.isMultilabel = data.isMultilabel;
    this.noun = data.isMultilabel ? "label" : "class";
    this.money = data.money;
    this.rocAuc = data.rocAuc;
    this.ids = data.ids;
    this.mostIds = data.mostIds ?? 0;
    this.isWeighted = data.isWeighted;
    this.size = data.labels.length;
    this.byClass = each(data.byClass);
    /** What each class's metrics come from. */
    this.measured = data.restated ? each(data.restated) : this.byClass;
    /** @type {Cell[]} */
    this.cells = data.count.map((count, i) => ({ row: data.true[i], column: data.pred[i], count }));
    /** The commonest first. */
    this.errors = this.cells.filter((c) => c.row !== c.column).sort((a, b) => b.count - a.count);
    this.invalid = total(this.errors.filter(({ column }) => column === this.size));
  }

  /** @param {number} index */
  name(index) {
    return this.labels[index] ?? "(invalid)";
  }

  /** @param {number} row */
  actual(row) {
    return this.byClass[row].tp + this.byClass[row].fn;
  }

  /** @param {number} column */
  predicted(column) {
    return column === this.size ? this.invalid : this.byClass[column].tp + this.byClass[column].fp;
  }

  /** Each pair of classes with its errors in both directions together, the commonest first. */
  mutualErrors() {
    /** @type {Map<string, Cell & { back: number }>} */
    const pairs = new Map();
    for (const { row, column, count } of this.errors) {
      const other = pairs.get(`${column} ${row}`);
      if (other) other.back = count;
      else pairs.set(`${row} ${column}`, { row, column, count, back: 0 });
    }
    return [...pairs.values()].sort((a, b) => b.count + b.back - a.count - a.back);
  }

  /**
   * The classes in the commonest confusions, those of one class first.
   * @param {number} most
   * @param {number} chosen -1 for none.
   */
  mostConfused(most, chosen) {
    const found = new Set(chosen < 0 ? [] : [chosen]);
    const own = this.errors.filter(({ row, column }) => row === chosen || column === chosen);
    for (const { row, column } of chosen < 0 ? this.errors : own) {
      for (const index of [row, column])
        if (found.size < most && index < this.size) found.add(index);
      if (found.size === most) break;
    }
    return found.size ? [...found] : [...Array(most).keys()];
  }
}

/** @param {Cell[]} cells */
function total(cells) {
  return cells.reduce((sum, { count }) => sum + count, 0);
}

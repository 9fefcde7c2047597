// Which classes are taken for which: ranked, and for one class beside its own four cells.
/** @import { Cell, Matrix } from "./matrix.js" */
import { casesOfClass } from "./cases.js";
import { fourCells, isCell } from "./cells.js";
import { button, card, el } from "./dom.js";
import { amount, percent } from "./figures.js";
import { moneyInWords } from "./prices.js";
import { readouts } from "./readouts.js";

const MOST_CONFUSIONS = 12;

/**
 * One class against the rest, and what it is confused with.
 * @param {Matrix} matrix
 * @param {{ chosen: number, cell: string }} state
 * @param {(index: number) => HTMLElement} link
 * @param {() => void} close
 * @param {(cell: string) => void} open
 * @param {boolean} hasExplorer Whether other counts of the class stand above these.
 */
export function classCard(matrix, { chosen, cell }, link, close, open, hasExplorer) {
  const origin = matrix.isMultilabel ? "at the report's own threshold" : "by the predicted classes";
  const name = matrix.name(chosen);
  const cells = fourCells(matrix.shortLabels[chosen], "Other", {
    flagged: "Predicted as it",
    unflagged: "Predicted otherwise",
    isPositiveLast: matrix.size === 2 && chosen === 1 && !matrix.isMultilabel,
    open: matrix.ids && open,
  });
  const metrics = readouts(["precision", "recall", "specificity", "f1"], { forClass: true });
  const money = chosen === matrix.positive && matrix.money;
  cells.show(matrix.byClass[chosen], money ? moneyInWords(money) : {});
  cells.showCases(cell, matrix.ids && isCell(cell) ? casesOfClass(matrix, chosen, cell) : []);
  metrics.show(matrix.measured[chosen], matrix.measured === matrix.byClass);
  /** @type {(title: string, test: (cell: Cell) => boolean) => HTMLElement} */
  const list = (title, test) =>
    el("div", {}, el("h3", {}, title), confusions(matrix, matrix.errors.filter(test), link));
  return card(
    el(
      "span",
      { class: "spread" },
      el(
        "span",
        {},
        el("bdi", {}, name),
        " against the rest ",
        el("small", {}, hasExplorer ? origin : ""),
      ),
      button("Close", close, { "data-key": "close" }),
    ),
    el(
      "div",
      { class: "pair" },
      cells.element,
      metrics.element,
      ...(matrix.isMultilabel
        ? []
        : [
            list("Its misses", ({ row }) => row === chosen),
            list("Its false alarms", ({ column }) => column === chosen),
          ]),
    ),
  );
}

/**
 * @param {Matrix} matrix
 * @param {(Cell & { back?: number })[]} errors The commonest first, perhaps with those the other way.
 * @param {(index: number) => HTMLElement} link
 */
export function confusions(matrix, errors, link) {
  if (!errors.length) return el("p", { class: "quiet" }, "None.");
  const isMutual = errors[0].back !== undefined;
  const titles = isMutual
    ? ["One", "Other", "Cases", "One taken for the other"]
    : ["True", "Predicted", "Cases", "Of the true class"];
  const headers = titles.map((title, i) =>
    el("th", { scope: "col", class: i < 2 && "words" }, title),
  );
  const rows = errors
    .slice(0, MOST_CONFUSIONS)
    .map(({ row, column, count, back = 0 }) =>
      el(
        "tr",
        {},
        ...[row, column].map((index) => el("td", { class: "words" }, link(index))),
        el("td", { class: "error" }, amount(count + back)),
        el("td", {}, isMutual ? amount(count) : percent(count / matrix.actual(row))),
      ),
    );
  const table = el(
    "table",
    { class: "confusions" },
    el("thead", {}, el("tr", {}, ...headers)),
    el("tbody", {}, ...rows),
  );
  const more = errors.length - rows.length;
  const note = more ? el("p", { class: "quiet" }, `And ${amount(more)} more, none commoner.`) : "";
  return el("div", {}, el("div", { class: "scroll", tabindex: 0 }, table), note);
}

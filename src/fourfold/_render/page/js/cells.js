// The four cells, in plain words. Rows are the truth.
/** @import { Counts } from "./entries.js" */
import { el } from "./dom.js";
import { amount, percent } from "./figures.js";

/** @type {Record<keyof Counts, { word: string, term: string }>} */
export const CELLS = {
  tp: { word: "Caught", term: "true positives" },
  fn: { word: "Missed", term: "false negatives" },
  fp: { word: "False alarms", term: "false positives" },
  tn: { word: "Cleared", term: "true negatives" },
};

/**
 * "Caught 8, Missed 2, ...", for a screen reader.
 * @param {Counts} counts
 */
export function countsInWords(counts) {
  const names = /** @type {(keyof Counts)[]} */ (Object.keys(CELLS));
  return names.map((name) => `${CELLS[name].word} ${amount(counts[name])}`).join(", ");
}

/**
 * @param {string} positive
 * @param {string} negative
 * @param {string} [flagged]
 * @param {string} [unflagged]
 */
export function fourCells(positive, negative, flagged = "Flagged", unflagged = "Not flagged") {
  /** @param {keyof Counts} name */
  const cell = (name) => {
    const count = el("strong", { "data-figure": name });
    const [share, note] = [el("small"), el("small", { "data-figure": `${name}_cost` })];
    const title = el(
      "span",
      {},
      `${CELLS[name].word} `,
      el("abbr", { title: CELLS[name].term }, name),
    );
    return {
      name,
      count,
      share,
      note,
      element: el("td", { class: name }, title, count, share, note),
    };
  };
  const [tp, fn, fp, tn] = [cell("tp"), cell("fn"), cell("fp"), cell("tn")];
  /** @type {(scope: string, text: string) => HTMLElement} */
  const header = (scope, text) => el("th", { scope, title: text }, el("span", {}, text));
  const table = el(
    "table",
    { class: "cells" },
    el("tr", {}, el("td"), header("col", flagged), header("col", unflagged)),
    el("tr", {}, header("row", positive), tp.element, fn.element),
    el("tr", {}, header("row", negative), fp.element, tn.element),
  );
  const element = el("div", { class: "four" }, table);

  /**
   * @param {Counts} counts
   * @param {Partial<Record<keyof Counts, string>>} [notes]
   */
  function show(counts, notes = {}) {
    const largest = Math.max(counts.tp + counts.fn, counts.fp + counts.tn);
    element.style.setProperty("--digits", String(amount(largest).length));
    for (const [one, other] of [
      [tp, fn],
      [fn, tp],
      [fp, tn],
      [tn, fp],
    ]) {
      const row = counts[one.name] + counts[other.name];
      one.count.textContent = amount(counts[one.name]);
      one.share.textContent = row
        ? `${percent(counts[one.name] / row)} of ${amount(row)}`
        : "of none";
      one.note.textContent = notes[one.name] ?? "";
    }
  }
  return { element, show };
}

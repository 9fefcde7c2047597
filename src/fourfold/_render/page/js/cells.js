// The four cells, in plain words. Rows are the truth.
/** @import { Counts } from "./entries.js" */
import { button, el, say, set } from "./dom.js";
import { amount, percent } from "./figures.js";

/** @type {Record<keyof Counts, { word: string, term: string }>} */
export const CELLS = {
  tp: { word: "Caught", term: "true positives" },
  fn: { word: "Missed", term: "false negatives" },
  fp: { word: "False alarms", term: "false positives" },
  tn: { word: "Cleared", term: "true negatives" },
};

/**
 * @param {string} name
 * @returns {name is keyof Counts}
 */
export function isCell(name) {
  return Object.hasOwn(CELLS, name);
}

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
 * @param {object} [options]
 * @param {string} [options.flagged]
 * @param {string} [options.unflagged]
 * @param {boolean} [options.isPositiveLast] As in a matrix whose classes are 0 and 1.
 * @param {(name: keyof Counts) => void} [options.open] Makes each cell a button for its cases.
 */
export function fourCells(positive, negative, options = {}) {
  const { flagged = "Flagged", unflagged = "Not flagged", isPositiveLast, open } = options;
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
    const element = el("td", { class: name }, title, count, share, note);
    const opener =
      open &&
      button("", () => open(name), {
        class: "opener",
        "aria-label": `${CELLS[name].word}: list the cases`,
        "data-key": `cell ${name}`,
      });
    if (opener) element.append(opener);
    return { name, count, share, note, opener, element };
  };
  const [tp, fn, fp, tn] = [cell("tp"), cell("fn"), cell("fp"), cell("tn")];
  /** @type {(scope: string, text: string) => HTMLElement} */
  const header = (scope, text) => el("th", { scope, title: text }, el("span", {}, text));
  /** @type {(...pair: HTMLElement[]) => HTMLElement[]} */
  const inOrder = (...pair) => (isPositiveLast ? pair.reverse() : pair);
  const table = el(
    "table",
    { class: "cells" },
    el("tr", {}, el("td"), ...inOrder(header("col", flagged), header("col", unflagged))),
    ...inOrder(
      el("tr", {}, header("row", positive), ...inOrder(tp.element, fn.element)),
      el("tr", {}, header("row", negative), ...inOrder(fp.element, tn.element)),
    ),
  );
  const hint = open ? el("p", { class: "quiet" }, "Click a cell for the cases behind it.") : "";
  const list = el("div", { class: "cases" }, hint);
  const element = el("div", { class: "four" }, table, list);

  /** @type {(opened: string, listing: HTMLElement[]) => void} */
  const showCases = (opened, listing) => {
    for (const { name, opener } of [tp, fn, fp, tn])
      if (opener) set(opener, { "aria-expanded": String(name === opened) });
    list.replaceChildren(...(listing.length ? listing : [hint]));
  };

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
      say(one.count, amount(counts[one.name]));
      say(one.share, row ? `${percent(counts[one.name] / row)} of ${amount(row)}` : "of none");
      say(one.note, notes[one.name] ?? "");
    }
  }
  return { element, show, showCases };
}

// The controls for the two costs, and the money in the four cells.
/** @import { Counts } from "./entries.js" */
/** @import { Store } from "./store.js" */
import { numberBox } from "./controls.js";
import { el } from "./dom.js";
import { COST } from "./quantities.js";

/** @param {number} cost */
export function isCost(cost) {
  return cost >= 0 && cost < 1e280;
}

/**
 * @template {{ costFp: number, costFn: number }} State
 * @param {Store<State>} store
 * @param {{ fp?: string, fn?: string }} [columns] The costs that each row has its own of.
 * @param {() => Partial<State>} [alongside] What else changes when a cost does.
 * @param {boolean} [areFixed] Whether the cases are ranked by them, so that they cannot change.
 */
export function costBoxes(store, columns = {}, alongside = () => ({}), areFixed = false) {
  /** @type {(name: string, key: "costFp" | "costFn", column?: string) => HTMLElement} */
  const box = (name, key, column) => {
    if (column !== undefined) {
      const source = el("p", {}, "each row's ", column ? el("b", {}, column) : "own");
      return el("div", { class: "field" }, el("span", {}, name), source);
    }
    if (areFixed) {
      const value = el("p", {}, COST.text(store.get()[key]));
      return el("div", { class: "field" }, el("span", {}, name), value);
    }
    const fault = (/** @type {number} */ cost) => (isCost(cost) ? "" : "Give a cost of 0 or more");
    const control = numberBox(name, { fault }, (cost) =>
      store.set({ ...alongside(), [key]: cost }),
    );
    store.watch((state) => control.show(state[key]));
    return control.element;
  };
  return [
    box("Cost of a false alarm", "costFp", columns.fp),
    box("Cost of a miss", "costFn", columns.fn),
  ];
}

/**
 * What the errors cost. A right answer saves nothing by itself: only a whole rule does.
 * @param {Counts} money
 */
export function moneyInWords({ fp, fn }) {
  return { fp: `cost ${COST.text(fp)}`, fn: `cost ${COST.text(fn)}` };
}

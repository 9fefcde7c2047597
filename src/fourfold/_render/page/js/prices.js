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
 */
export function costBoxes(store, columns = {}, alongside = () => ({})) {
  /** @type {(name: string, key: "costFp" | "costFn", column?: string) => HTMLElement} */
  const box = (name, key, column) => {
    if (column !== undefined) {
      const source = el("p", {}, "each row's ", column ? el("b", {}, column) : "own");
      return el("div", { class: "field" }, el("span", {}, name), source);
    }
    const control = numberBox(name, isCost, (cost) => store.set({ ...alongside(), [key]: cost }));
    store.watch((state) => control.show(state[key]));
    return control.element;
  };
  return [
    box("Cost of a false alarm", "costFp", columns.fp),
    box("Cost of a miss", "costFn", columns.fn),
  ];
}

/**
 * What the errors cost, and what the right answers saved.
 * @param {Counts} money
 */
export function moneyInWords({ tp, fp, fn, tn }) {
  const { text } = COST;
  return {
    tp: `saved ${text(tp)}`,
    fp: `cost ${text(fp)}`,
    fn: `cost ${text(fn)}`,
    tn: `saved ${text(tn)}`,
  };
}

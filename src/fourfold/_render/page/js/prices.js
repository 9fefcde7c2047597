// The controls for the two costs, and the sentence that says which thresholds are cheapest.
/** @import { Store } from "./store.js" */
import { numberBox } from "./controls.js";
import { button, el } from "./dom.js";
import { amount } from "./figures.js";
import { tidy } from "./pricing.js";

const MOST_LISTED = 6;

/** @param {number} cost */
export function isCost(cost) {
  return cost >= 0 && cost < 1e100;
}

/**
 * @template {{ costFp: number, costFn: number }} State
 * @param {Store<State>} store
 */
export function costBoxes(store) {
  /** @type {(name: string, key: "costFp" | "costFn") => HTMLElement} */
  const box = (name, key) => {
    const control = numberBox(name, isCost, (cost) => store.set({ ...store.get(), [key]: cost }));
    store.watch((state) => control.show(state[key]));
    return control.element;
  };
  return [box("Cost of a false alarm", "costFp"), box("Cost of a miss", "costFn")];
}

/** @param {() => void} goToBest */
export function verdict(goToBest) {
  const [cost, least] = ["cost", "cheapest_cost"].map((name) =>
    el("strong", { "data-figure": name }),
  );
  const ranges = el("span", { "data-figure": "cheapest" });
  const go = button("Go to the cheapest", goToBest, { class: "primary" });
  const best = el("p", {}, el("span", { class: "key band" }, "Cheapest: "), least, " ", ranges);
  return {
    element: el("div", { class: "verdict" }, el("p", {}, "Cost here: ", cost), best, go),
    /**
     * @param {number} here
     * @param {number} lowest
     * @param {string[]} spans The cheapest ranges, in words.
     * @param {boolean} isThere
     */
    show(here, lowest, spans, isThere) {
      const more =
        spans.length > MOST_LISTED ? `, and ${amount(spans.length - MOST_LISTED)} more` : "";
      cost.textContent = amount(tidy(here));
      least.textContent = amount(tidy(lowest));
      ranges.textContent = spans.slice(0, MOST_LISTED).join(", or ") + more;
      ranges.title = spans.join(", or ");
      go.disabled = isThere;
    },
  };
}

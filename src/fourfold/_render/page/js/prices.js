// The controls for the two costs, and the sentence that says which thresholds are cheapest.
/** @import { Store } from "./store.js" */
import { numberBox } from "./controls.js";
import { button, el, set } from "./dom.js";
import { amount, plural } from "./figures.js";
import { tidy } from "./pricing.js";

const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });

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

/**
 * @param {() => void} goToBest
 * @param {number} [mostListed]
 */
export function verdict(goToBest, mostListed = 6) {
  const [cost, least] = ["cost", "cheapest_cost"].map((name) =>
    el("strong", { "data-figure": name }),
  );
  const ranges = el("span", { "data-figure": "cheapest" });
  const go = button("", () => go.ariaDisabled === "true" || goToBest(), { class: "primary" });
  const best = el("p", {}, el("span", { class: "key band" }, "Cheapest: "), least, ", ", ranges);
  return {
    element: el("div", { class: "verdict" }, el("p", {}, "Cost here: ", cost), go, best),
    /**
     * @param {number} here
     * @param {number} lowest
     * @param {string[]} spans The cheapest ranges, in words.
     * @param {boolean} isThere
     */
    show(here, lowest, spans, isThere) {
      const listed = spans.slice(0, mostListed);
      if (spans.length > mostListed)
        listed.push(`in ${plural(spans.length - mostListed, "more range")}`);
      cost.textContent = amount(tidy(here));
      least.textContent = amount(tidy(lowest));
      ranges.textContent = EITHER.format(listed);
      // Not `disabled`, which would take the focus away from whoever has just pressed it.
      set(go, { "aria-disabled": String(isThere) });
      go.textContent = isThere ? "This is the cheapest" : "Go to the cheapest";
    },
  };
}

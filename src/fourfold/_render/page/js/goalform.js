// The controls for the objective and the requirements.
/** @import { Counts } from "./entries.js" */
/** @import { Pricing } from "./pricing.js" */
/** @import { Quantity } from "./quantities.js" */
/** @import { Requirement } from "./requirements.js" */
/** @import { Store } from "./store.js" */
import { menu } from "./controls.js";
import { button, el, say, set } from "./dom.js";
import { decimal, exact } from "./figures.js";
import { numberInput } from "./numberbox.js";
import { boundsFor, QUANTITIES } from "./quantities.js";
import { isMet, OPERATORS, readRequirements, writeRequirements } from "./requirements.js";

const CHOICES = Object.values(QUANTITIES);
const DIRECTIONS = [
  { name: "minimize", title: "Minimise" },
  { name: "maximize", title: "Maximise" },
];
const SYMBOLS = Object.entries(OPERATORS).map(([name, { symbol }]) => ({ name, title: symbol }));

/**
 * @template {{ direction: string, objective: string, require: string }} State
 * @param {Store<State>} store
 */
export function goalForm(store) {
  /** @param {{ direction?: string, objective?: string, require?: string }} change */
  const update = (change) => store.set({ ...store.get(), ...change });
  const direction = menu("Direction", DIRECTIONS, (direction) => update({ direction }));
  const objective = menu("Objective", CHOICES, (objective) =>
    update({ objective, direction: QUANTITIES[objective].isGain ? "maximize" : "minimize" }),
  );
  /** @type {(place: number, ...replacement: Requirement[]) => void} */
  const replace = (place, ...replacement) => {
    const requirements = readRequirements(store.get().require);
    requirements.splice(place, 1, ...replacement);
    update({ require: writeRequirements(requirements) });
    if (!replacement.length) add.focus();
  };
  /** @type {ReturnType<typeof requirementRow>[]} */
  const rows = [];
  const add = button("Add a requirement", () => {
    replace(rows.length, { quantity: QUANTITIES.recall, operator: ">=", bound: 0.9 });
    rows.at(-1)?.element.querySelector("select")?.focus();
  });
  const aim = el("div", { class: "rule" }, direction.element, objective.element, add);
  const element = el("div", { class: "goal", role: "group", "aria-label": "Goal" }, aim);

  /** @type {(requirements: Requirement[], pricing: Pricing, counts: Counts) => void} */
  const show = (requirements, pricing, counts) => {
    direction.show(store.get().direction);
    objective.show(store.get().objective);
    for (const row of rows.splice(requirements.length)) row.element.remove();
    requirements.forEach((requirement, place) => {
      if (!rows[place]) {
        rows[place] = requirementRow(place + 1, (...next) => replace(place, ...next));
        element.append(rows[place].element);
      }
      rows[place].show(requirement, pricing, counts);
    });
  };
  return { element, show };
}

/**
 * @param {number} number
 * @param {(...replacement: Requirement[]) => void} replace
 */
function requirementRow(number, replace) {
  /** @type {{ requirement: Requirement, pricing: Pricing, counts: Counts }} */
  let now;
  /** @type {Map<string, Requirement>} What was last required of each kind of metric. */
  const latest = new Map();
  /** @param {Quantity} quantity */
  const kindOf = ({ low, high, isAmount }) => `${low} ${high} ${isAmount}`;
  const quantity = menu(`Metric of requirement ${number}`, CHOICES, (name) => {
    // A bound stays among metrics of one scale. On a new scale it starts near the present value.
    const quantity = QUANTITIES[name];
    const value = Number(quantity.value(now.pricing, now.counts).toPrecision(2));
    const fresh = {
      operator: quantity.isGain ? ">=" : "<=",
      bound: Number.isFinite(value) ? value : 0,
    };
    replace({ ...(latest.get(kindOf(quantity)) ?? fresh), quantity });
  });
  const operator = menu(`Operator of requirement ${number}`, SYMBOLS, (operator) =>
    replace({ ...now.requirement, operator }),
  );
  /** @param {number} bound */
  function fault(bound) {
    const { low, high, isAmount } = now.requirement.quantity;
    if (low <= bound && bound <= high) return "";
    if (isAmount || high === Infinity) return `Give a number from ${exact(low)} up`;
    return `Give a number from ${exact(low)} to ${exact(high)}, or a percentage such as 95%`;
  }
  const bound = numberInput(
    `Bound of requirement ${number}`,
    { fault, perPercent: () => (now.requirement.quantity.isAmount ? 0 : 0.01) },
    (bound) => replace({ ...now.requirement, bound }),
  );
  const status = el("span", { "data-figure": `requirement_${number}` });
  const remove = button("×", () => replace(), { "aria-label": `Remove requirement ${number}` });
  const inputs = [quantity, operator, bound].map((control) => control.element);
  return {
    element: el("div", { class: "rule" }, el("span", {}, "Require"), ...inputs, remove, status),
    /** @type {(requirement: Requirement, pricing: Pricing, counts: Counts) => void} */
    show(requirement, pricing, counts) {
      now = { requirement, pricing, counts };
      latest.set(kindOf(requirement.quantity), requirement);
      quantity.show(requirement.quantity.name);
      operator.show(requirement.operator);
      bound.show(requirement.bound);
      const met = isMet(requirement, pricing, counts);
      set(status, { class: met ? "met" : "error" });
      say(status, `${met ? "Met" : "Not met"}: ${valueFor(requirement, pricing, counts)}`);
    },
  };
}

/**
 * The value, or its range, in the units of its bound, with digits enough to tell the two apart.
 * @param {Requirement} requirement
 * @param {Pricing} pricing
 * @param {Counts} counts
 */
export function valueFor({ quantity, bound }, pricing, counts) {
  const values = boundsFor(quantity, pricing, counts).map((each) => quantity.value(pricing, each));
  const texts = values
    .sort((a, b) => a - b)
    .map((value) => {
      if (quantity.isAmount) return quantity.text(value);
      const digits = [3, 4, 6, 9].find((d) => decimal(value, d) !== decimal(bound, d));
      return decimal(value, digits);
    });
  return [...new Set(texts)].join(" to ");
}

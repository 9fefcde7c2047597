// Which states do best by a goal, decided as the library decides it.
/** @import { Pricing } from "./pricing.js" */
/** @import { Quantity } from "./quantities.js" */
/** @import { Requirement } from "./requirements.js" */
import { COST, noiseNear } from "./quantities.js";
import { isMet, shortfall } from "./requirements.js";

/**
 * A quantity to make as high (sign 1) or as low (sign -1) as the requirements allow.
 * @typedef {object} Goal
 * @property {Quantity} objective
 * @property {number} sign
 * @property {Requirement[]} requirements
 * @property {[number, number][]} [guaranteed] The numbers of flags that a guarantee covers.
 */

/**
 * The best states, ascending: of those that meet the requirements or, if none does, of the closest.
 * There are none if the objective is undefined throughout. `kept` are all that meet them.
 * @param {Pricing} pricing
 * @param {Goal} goal
 */
export function decide(pricing, goal) {
  const { states } = pricing.sweep;
  const { objective, sign, requirements } = goal;
  const merits = new Float64Array(states.length);
  /** @type {number[]} */
  const defined = [];
  states.forEach(({ counts }, index) => {
    merits[index] = sign * objective.value(pricing, counts);
    if (!Number.isNaN(merits[index])) defined.push(index);
  });
  const met = requirements.reduce(
    (left, requirement) => left.filter((i) => isMet(requirement, pricing, states[i].counts)),
    [...states.keys()],
  );
  const kept = met.filter((index) => {
    const flagged = states[index].counts.tp + states[index].counts.fp;
    return goal.guaranteed?.some(([fewest, most]) => fewest <= flagged && flagged <= most) ?? true;
  });
  const allowed = kept.filter((index) => !Number.isNaN(merits[index]));
  const candidates = allowed.length ? allowed : closest(pricing, requirements, defined);
  const most = candidates.reduce((most, index) => Math.max(most, merits[index]), -Infinity);
  const enough = most - noiseNear(objective, most);
  const near = candidates.filter((index) => merits[index] >= enough);
  return { best: exactlyBest(pricing, goal, near), kept, isFeasible: allowed.length > 0 };
}

/**
 * All the cheapest states, ascending.
 * @param {Pricing} pricing
 */
export function cheapestStates(pricing) {
  return decide(pricing, { objective: COST, sign: -1, requirements: [] }).best;
}

/**
 * @param {Pricing} pricing
 * @param {Requirement[]} requirements
 * @param {number[]} candidates
 */
function closest(pricing, requirements, candidates) {
  const missed = candidates.map((index) =>
    requirements.reduce(
      (sum, r) => sum + shortfall(r, pricing, pricing.sweep.states[index].counts),
      0,
    ),
  );
  const least = missed.reduce((a, b) => Math.min(a, b), Infinity);
  return candidates.filter((_, place) => missed[place] <= least * (1 + 1e-12));
}

/**
 * Of states that floats cannot tell apart, those that are truly the best.
 * @param {Pricing} pricing
 * @param {Goal} goal
 * @param {number[]} near
 */
function exactlyBest(pricing, { objective: { exact }, sign }, near) {
  if (near.length < 2 || !exact || !pricing.sweep.isWhole) return near;
  const values = near.map((index) => exact(pricing, pricing.sweep.states[index].counts));
  const best = values.reduce((best, value) => (sign * value.compare(best) > 0 ? value : best));
  return near.filter((_, place) => values[place].compare(best) === 0);
}

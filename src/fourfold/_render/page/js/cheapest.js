// The cheapest thresholds on real scores: as ranges, in words, and as one to go to.
/** @import { Pricing } from "./pricing.js" */
/** @import { Sweep } from "./sweep.js" */
import { exact } from "./figures.js";

/** @param {Pricing} pricing */
export function cheapestOf(pricing) {
  const { sweep, costs } = pricing;
  const { states, sign } = sweep;
  /** @type {[number, number][]} When errors are free, thresholds that were left out tie too. */
  const runs = costs.fp || costs.fn ? sweep.runs(pricing.cheapest()) : [[0, states.length - 1]];
  if (sign > 0) runs.reverse();
  /** @type {[number, number][]} */
  const ranges = runs.map(([first, last]) => [states[first].reached, states[last].until]);
  return {
    pricing,
    ranges,
    cost: pricing.total(states[runs[0][0]].counts),
    spans: ranges.map((range) => inWords(range, sign)),
    /** @param {number} index */
    includes: (index) => runs.some(([first, last]) => first <= index && index <= last),
    threshold: () => sweep.thresholdFor(...widest(sweep, runs)),
  };
}

/**
 * The widest run with two ends, or else the first.
 * @param {Sweep} sweep
 * @param {[number, number][]} runs
 */
function widest({ states }, runs) {
  /** @param {[number, number]} run */
  const width = ([first, last]) => {
    const size = Math.abs(states[first].reached - states[last].until);
    return Number.isFinite(size) ? size : -1;
  };
  return runs.reduce((best, run) =>
    width(run) > width(best) + 1e-9 * Math.abs(width(best)) ? run : best,
  );
}

/**
 * @param {[number, number]} range The end that is included, and the one that is not.
 * @param {number} sign
 */
function inWords([reached, until], sign) {
  if (reached * sign === -Infinity) return `at ${exact(reached)}`;
  const included = Number.isFinite(reached) && `${sign > 0 ? "up to" : "from"} ${exact(reached)}`;
  const excluded = Number.isFinite(until) && `${sign > 0 ? "above" : "below"} ${exact(until)}`;
  const ends = sign > 0 ? [excluded, included] : [included, excluded];
  return ends.filter(Boolean).join(sign > 0 ? " and " : " to ") || "at any threshold";
}

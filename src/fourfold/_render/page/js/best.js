// The best thresholds on real scores: as ranges, in words, and as one to go to.
/** @import { Goal } from "./goal.js" */
/** @import { Pricing } from "./pricing.js" */
/** @import { Sweep } from "./sweep.js" */
import { exact } from "./figures.js";
import { decide } from "./goal.js";
import { valueFor } from "./goalform.js";
import { tidy } from "./pricing.js";
import { COST } from "./quantities.js";

const BOTH = new Intl.ListFormat("en-GB");
/** These are at their best on the convex hull, which a page always holds. */
const ON_HULL = { cost: -1, error_rate: -1, accuracy: 1, balanced_accuracy: 1, youden: 1 };

/**
 * @param {Pricing} pricing
 * @param {Goal} goal
 * @param {boolean} isHeld Whether the best states are known to be among those embedded.
 * @param {boolean} hasCosts Whether someone gave costs. Otherwise the cost only counts the errors.
 * @param {boolean} [areComputed] Whether the scores were worked out, so that their last digits are noise.
 */
export function bestOf(pricing, goal, isHeld, hasCosts, areComputed = false) {
  const { sweep, costs } = pricing;
  const { states, sign } = sweep;
  const { objective, requirements } = goal;
  const { best, kept, isFeasible } = decide(pricing, goal);
  const isFree = objective === COST && !costs.fp && !costs.fn && !requirements.length;
  /** @type {[number, number][]} When errors are free, thresholds that were left out tie too. */
  const runs = isFree ? [[0, states.length - 1]] : sweep.runs(best);
  if (sign > 0) runs.reverse();
  /** @type {[number, number][]} */
  const ranges = runs.map(([first, last]) => [states[first].reached, states[last].until]);
  const threshold = runs.length ? sweep.thresholdFor(...widest(sweep, runs)) : NaN;
  const isOnHull = Object.entries(ON_HULL).some(
    ([name, sign]) => name === objective.name && sign === goal.sign,
  );
  const isExact = isHeld || (isOnHull && !requirements.length);

  function warning() {
    const kind = isExact ? "threshold" : "embedded threshold";
    if (!best.length) return `${objective.title} is undefined at every ${kind}.`;
    if (goal.guaranteed) return "These cases cannot guarantee the requirements.";
    const reached = requirements.map(
      (r) => `${r.quantity.name} is ${valueFor(r, pricing, sweep.at(threshold))}`,
    );
    const closest = `The closest is ${exact(threshold)}, where ${BOTH.format(reached)}.`;
    return `No ${kind} meets the requirements. ${closest}`;
  }
  const extreme =
    goal.sign > 0 ? "highest" : objective !== COST ? "lowest" : hasCosts ? "cheapest" : "fewest";
  const limited = goal.guaranteed ? " guaranteed" : " allowed";
  const allowed = isFeasible && requirements.length ? limited : "";
  return {
    pricing,
    goal,
    ranges,
    broken: rangesOutside(sweep, kept),
    isFeasible,
    hasCosts,
    /** @param {number} index */
    keeps: (index) => kept.includes(index),
    threshold,
    isExact,
    usesCost: objective === COST || requirements.some((r) => r.quantity === COST),
    /** @param {number} index */
    includes: (index) => runs.some(([first, last]) => first <= index && index <= last),
    words: {
      title: objective === COST && !hasCosts ? "Errors" : objective.title,
      best: objective.text(best.length ? objective.value(pricing, sweep.at(threshold)) : NaN),
      spans: ranges.map((range) => inWords(areComputed ? range.map(tidy) : range, sign)),
      word: isFeasible ? extreme : "closest",
      among: `${allowed}${isExact ? "" : " of those embedded"}`,
      warning: isFeasible ? "" : warning(),
    },
  };
}

/**
 * The ranges of thresholds between some ascending states, from the lowest up.
 * @param {Sweep} sweep
 * @param {number[]} indexes
 */
function rangesOutside({ states, sign }, indexes) {
  /** @type {[number, number][]} */
  const ranges = [];
  let next = 0;
  for (const index of [...indexes, states.length]) {
    if (index > next) ranges.push([states[next].reached, states[index - 1].until]);
    next = index + 1;
  }
  return sign > 0 ? ranges.reverse() : ranges;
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
 * @param {number[]} range The end that is included, and the one that is not.
 * @param {number} sign
 */
function inWords([reached, until], sign) {
  if (reached * sign === -Infinity) return `at ${exact(reached)}`;
  const included = Number.isFinite(reached) && `${sign > 0 ? "up to" : "from"} ${exact(reached)}`;
  const excluded = Number.isFinite(until) && `${sign > 0 ? "above" : "below"} ${exact(until)}`;
  const ends = sign > 0 ? [excluded, included] : [included, excluded];
  return ends.filter(Boolean).join(sign > 0 ? " and " : " to ") || "at any threshold";
}

/** @typedef {ReturnType<typeof bestOf>} Best */

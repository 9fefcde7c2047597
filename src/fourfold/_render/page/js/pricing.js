// What the errors cost, at the data's own prevalence or at another.
/** @import { Counts } from "./entries.js" */
/** @import { Sweep } from "./sweep.js" */
import { fractionOf } from "./figures.js";

/** How far rounding can move a value, as a share of it. */
const NOISE = 2 ** -44;

export class Pricing {
  /**
   * @param {Sweep} sweep
   * @param {{ fp: number, fn: number }} costs
   * @param {number} [prevalence] In percent; 0 for that of the data.
   */
  constructor(sweep, costs, prevalence = 0) {
    const { positives, negatives } = sweep;
    const total = positives + negatives;
    this.sweep = sweep;
    this.costs = costs;
    this.prevalence = positives && negatives ? prevalence : 0;
    this.perPositive = this.prevalence ? (prevalence / 100) * (total / positives) : 1;
    this.perNegative = this.prevalence ? (1 - prevalence / 100) * (total / negatives) : 1;
  }

  /**
   * The counts that as many cases would give at the chosen prevalence.
   * @param {Counts} counts
   * @returns {Counts}
   */
  restate(counts) {
    if (!this.prevalence) return counts;
    const { tp, fp, fn, tn } = counts;
    const { perPositive: up, perNegative: down } = this;
    return { tp: tp * up, fp: fp * down, fn: fn * up, tn: tn * down };
  }

  /** @param {Counts} counts */
  ofAlarms(counts) {
    return this.costs.fp * this.perNegative * counts.fp;
  }

  /** @param {Counts} counts */
  ofMisses(counts) {
    return this.costs.fn * this.perPositive * counts.fn;
  }

  /** @param {Counts} counts */
  total(counts) {
    return this.ofAlarms(counts) + this.ofMisses(counts);
  }

  /** All the cheapest states, ascending. Ties between whole counts are decided exactly. */
  cheapest() {
    const { states, positives, negatives } = this.sweep;
    let least = Infinity;
    for (const { counts } of states) least = Math.min(least, this.total(counts));
    /** @type {number[]} */
    const near = [];
    states.forEach(({ counts }, index) => {
      if (this.total(counts) <= least * (1 + NOISE)) near.push(index);
    });
    const errors = near.flatMap((index) => [states[index].counts.fp, states[index].counts.fn]);
    if (near.length < 2 || ![positives, negatives, ...errors].every(Number.isSafeInteger))
      return near;

    const [[fpTop, fpBottom], [fnTop, fnBottom]] = [this.costs.fp, this.costs.fn].map(fractionOf);
    let [alarm, miss] = [fpTop * fnBottom, fnTop * fpBottom];
    if (this.prevalence) {
      const [top, bottom] = fractionOf(this.prevalence);
      alarm *= (100n * bottom - top) * BigInt(positives);
      miss *= top * BigInt(negatives);
    }
    const exact = near.map(
      (_, i) => alarm * BigInt(errors[2 * i]) + miss * BigInt(errors[2 * i + 1]),
    );
    let lowest = exact[0];
    for (const cost of exact) if (cost < lowest) lowest = cost;
    return near.filter((_, place) => exact[place] === lowest);
  }
}

/**
 * A cost without the noise of its last digits, so that 3 × 0.1 reads 0.3 and 30 × 0.1 reads 3.
 * @param {number} cost
 */
export function tidy(cost) {
  return Number.isInteger(cost) ? cost : Number(cost.toPrecision(14));
}

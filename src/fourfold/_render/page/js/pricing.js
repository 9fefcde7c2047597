// What the errors cost, at the data's own prevalence or at another.
/** @import { Counts, PricedCounts } from "./entries.js" */
/** @import { Sweep } from "./sweep.js" */
import { Rational } from "./rational.js";

export class Pricing {
  /**
   * @param {Sweep} sweep
   * @param {{ fp: number, fn: number }} costs
   * @param {number} [prevalence] In percent; 0 for that of the data.
   * @param {number} [share] The same as a share, where its percentage has lost a digit.
   */
  constructor(sweep, costs, prevalence = 0, share = 0) {
    const { positives, negatives } = sweep;
    const total = positives + negatives;
    this.sweep = sweep;
    this.costs = costs;
    this.prevalence = positives && negatives ? prevalence : 0;
    this.perPositive = this.prevalence ? (prevalence / 100) * (total / positives) : 1;
    this.perNegative = this.prevalence ? (1 - prevalence / 100) * (total / negatives) : 1;

    const { of } = Rational;
    const part = share ? of(share) : of(prevalence).over(of(100));
    /** The same, and the costs, without rounding. */
    this.exact = {
      up: this.prevalence ? part.times(of(total)).over(of(positives)) : of(1),
      down: this.prevalence ? of(1).minus(part).times(of(total)).over(of(negatives)) : of(1),
      fp: of(costs.fp),
      fn: of(costs.fn),
    };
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

  /**
   * Whole counts restated without rounding.
   * @param {Counts} counts
   */
  exactly({ tp, fp, fn, tn }) {
    const [{ up, down }, { of }] = [this.exact, Rational];
    return {
      tp: up.times(of(tp)),
      fp: down.times(of(fp)),
      fn: up.times(of(fn)),
      tn: down.times(of(tn)),
    };
  }

  /**
   * What each cell's cases cost if they are wrong: so `tp` is what catching them saved.
   * @param {PricedCounts} counts
   * @returns {Counts}
   */
  cells(counts) {
    const { tp, fp, fn, tn } = this.restate(counts.priced ?? counts);
    const { fp: alarm, fn: miss } = this.costs;
    return { tp: miss * tp, fp: alarm * fp, fn: miss * fn, tn: alarm * tn };
  }

  /** @param {PricedCounts} counts */
  ofAlarms(counts) {
    return this.costs.fp * this.perNegative * (counts.priced ?? counts).fp;
  }

  /** @param {PricedCounts} counts */
  ofMisses(counts) {
    return this.costs.fn * this.perPositive * (counts.priced ?? counts).fn;
  }

  /** @param {PricedCounts} counts */
  total(counts) {
    return this.ofAlarms(counts) + this.ofMisses(counts);
  }

  /** @param {PricedCounts} counts */
  exactTotal(counts) {
    const { fp, fn } = this.exactly(counts.priced ?? counts);
    return fp.times(this.exact.fp).plus(fn.times(this.exact.fn));
  }
}

/**
 * A cost without the noise of its last digits, so that 3 × 0.1 reads 0.3 and 30 × 0.1 reads 3.
 * @param {number} cost
 */
export function tidy(cost) {
  return Number.isInteger(cost) ? cost : Number(cost.toPrecision(14));
}

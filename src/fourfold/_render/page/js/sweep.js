// The counts at each threshold, from the strictest state to the one that flags everything.
/** @import { Counts, PricedCounts } from "./entries.js" */
import { shortDecimal } from "./shortest.js";

/**
 * @typedef {object} State
 * @property {number} reached The strictest threshold that gives these counts.
 * @property {number} until Where they stop holding; this threshold itself flags more.
 * @property {PricedCounts} counts
 */

/**
 * @typedef {object} SweepData
 * @property {(number | string)[]} reached
 * @property {[number, number | string][]} gaps The `until` of states whose successor is left out.
 * @property {Record<keyof Counts, number[]>} counts
 * @property {{ fp: number[], fn: number[], positives: number, negatives: number } | null} priced
 * @property {[number, number][] | null} [flagBounds]
 * @property {boolean} lowerIsPositive
 * @property {number} scoreBits
 */

/** @type {Record<number, [number, number]>} A float's digits and lowest exponent, by its size. */
const FLOATS = { 16: [11, -14], 32: [24, -126] };

/**
 * A number from JSON, which spells infinities as text.
 * @param {number | string} value
 */
export function revive(value) {
  return typeof value === "number" ? value : value === "inf" ? Infinity : -Infinity;
}

export class Sweep {
  /**
   * @param {State[]} states
   * @param {boolean} [lowerIsPositive]
   * @param {number} [scoreBits]
   */
  constructor(states, lowerIsPositive = false, scoreBits = 64) {
    this.states = states;
    /** 1 when higher scores are positive, else -1. */
    this.sign = lowerIsPositive ? -1 : 1;
    this.scoreBits = scoreBits;
    const { tp, fp, fn, tn } = states[0].counts;
    this.positives = tp + fn;
    this.negatives = fp + tn;
    /** Sums of fractions are rounded, so only whole ones can be compared exactly. */
    this.isWhole = states.every(({ counts: c }) =>
      [c.tp, c.fp, c.fn, c.tn, c.priced?.fp ?? 0, c.priced?.fn ?? 0].every(Number.isSafeInteger),
    );
  }

  /** @param {SweepData} data */
  static from({ reached, gaps, counts, priced, flagBounds, lowerIsPositive, scoreBits }) {
    const untils = new Map(gaps);
    const end = lowerIsPositive ? Infinity : -Infinity;
    /** @param {number} i */
    const pricedAt = (i) => {
      if (!priced) return undefined;
      const [fp, fn] = [priced.fp[i], priced.fn[i]];
      return { tp: priced.positives - fn, fp, fn, tn: priced.negatives - fp };
    };
    const states = reached.map((threshold, i) => ({
      reached: revive(threshold),
      until: revive(untils.get(i) ?? reached[i + 1] ?? end),
      counts: {
        tp: counts.tp[i],
        fp: counts.fp[i],
        fn: counts.fn[i],
        tn: counts.tn[i],
        priced: pricedAt(i),
        flagBounds: flagBounds?.[i],
      },
    }));
    return new Sweep(states, lowerIsPositive, scoreBits);
  }

  /**
   * Whether a threshold flags a score, compared in the scores' own precision as NumPy does.
   * @param {number} threshold
   * @param {number} score
   */
  flags(threshold, score) {
    return this.sign * this.narrow(score) >= this.sign * this.narrow(threshold);
  }

  /**
   * The last state whose scores a threshold flags.
   * @param {number} threshold
   */
  indexAt(threshold) {
    let [low, high] = [0, this.states.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.flags(threshold, this.states[middle].reached)) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** @param {number} threshold */
  at(threshold) {
    return this.states[this.indexAt(threshold)].counts;
  }

  /**
   * The threshold itself if its counts are known, else the nearest one whose counts are.
   * @param {number} threshold
   */
  nearestKnown(threshold) {
    const index = this.indexAt(threshold);
    const [state, next] = [this.states[index], this.states[index + 1]];
    if (!next || !this.flags(threshold, state.until)) return threshold;
    const isNearer = Math.abs(next.reached - threshold) < Math.abs(state.until - threshold);
    return this.thresholdFor(isNearer ? index + 1 : index);
  }

  /**
   * A short decimal that gives one of the states from `first` to `last`, near their middle.
   * @param {number} first
   * @param {number} [last]
   * @returns {number}
   */
  thresholdFor(first, last = first) {
    const [strict, lenient] = [this.states[first].reached, this.states[last].until];
    /** @param {number} threshold */
    const fits = (threshold) => {
      const index = this.indexAt(threshold);
      const isKnown =
        index === this.states.length - 1 || !this.flags(threshold, this.states[index].until);
      return first <= index && index <= last && isKnown;
    };
    const ends = [...this.states.slice(0, 3), ...this.states.slice(-2)].map((s) => s.reached);
    const finite = ends.some(Number.isFinite) ? ends.filter(Number.isFinite) : [0];
    const range = /** @type {[number, number]} */ ([lenient, strict].sort((a, b) => a - b));
    const short = shortDecimal(range, [Math.min(...finite), Math.max(...finite)], fits);
    if (short !== undefined) return short;
    return first === last ? strict : this.thresholdFor((first + last) >> 1);
  }

  /**
   * Ascending states as runs of neighbours.
   * @param {number[]} indexes
   * @returns {[number, number][]}
   */
  runs(indexes) {
    /** @type {[number, number][]} */
    const runs = [];
    for (const index of indexes) {
      const run = runs.at(-1);
      if (run?.[1] === index - 1 && this.leadsStraightTo(index)) run[1] = index;
      else runs.push([index, index]);
    }
    return runs;
  }

  /**
   * Whether any states left out before this one differ in one count only, and so tie with both.
   * @param {number} index
   */
  leadsStraightTo(index) {
    const [before, state] = [this.states[index - 1], this.states[index]];
    const { tp, fp } = state.counts;
    return before.until === state.reached || before.counts.tp === tp || before.counts.fp === fp;
  }

  /** @param {number} number */
  narrow(number) {
    if (this.scoreBits === 64 || !Number.isFinite(number) || number === 0) return number;
    const [digits, lowest] = FLOATS[this.scoreBits];
    const unit = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(number))), lowest) - digits + 1);
    const units = number / unit;
    const narrowed =
      (Math.abs(units % 1) === 0.5 ? 2 * Math.round(units / 2) : Math.round(units)) * unit;
    return Math.abs(narrowed) < 2 ** (2 - lowest) ? narrowed : narrowed * Infinity;
  }
}

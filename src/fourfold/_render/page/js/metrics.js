// Metrics of four counts, by the library's own formulas.
/** @import { Counts } from "./entries.js" */
import { ENTRIES } from "./entries.js";
import { amount, decimal, percent } from "./figures.js";

/**
 * Why a metric is undefined, or "" if it is not.
 * @param {string} name
 * @param {Counts} counts
 * @param {boolean} [forClass] Word it for one class among many.
 */
export function whyUndefined(name, counts, forClass = false) {
  const scaled = inSafeRange(counts);
  const need = ENTRIES[name].needs.find(({ total }) => total(scaled) === 0);
  return (forClass ? need?.ifZeroForClass : need?.ifZero) ?? "";
}

/**
 * A metric's value, NaN if it is undefined.
 * @param {string} name
 * @param {Counts} counts
 */
export function metric(name, counts) {
  if (whyUndefined(name, counts)) return NaN;
  const { formula, isAmount } = ENTRIES[name];
  return formula(isAmount ? counts : inSafeRange(counts));
}

/**
 * A metric's value as text.
 * @param {string} name
 * @param {number} value
 * @param {number} [digits] The decimals of a percentage.
 */
export function shown(name, value, digits = 1) {
  if (ENTRIES[name].isAmount) return amount(value);
  return ENTRIES[name].isShare ? percent(value, digits) : decimal(value);
}

/**
 * A metric's formula with the counts put in and its sums worked out: "8 / 11".
 * @param {string} name
 * @param {Counts} counts
 */
export function asFraction(name, counts) {
  const sides = /^([^/]*) \/ ([^/]*)$/.exec(ENTRIES[name].text)?.slice(1) ?? [];
  if (!sides.length || sides.some((side) => /-|[a-z]{3}|\) \*/.test(side))) return "";
  /** @param {string} side */
  const total = (side) =>
    [...side.matchAll(/(?:(\d+) \* )?(tp|fp|fn|tn)/g)].reduce(
      (sum, [, times, cell]) =>
        sum + Number(times ?? 1) * counts[/** @type {keyof Counts} */ (cell)],
      0,
    );
  return sides.map((side) => amount(total(side))).join(" / ");
}

/**
 * Weights of any scale, brought to where their products neither overflow nor vanish.
 * @param {Counts} counts
 * @returns {Counts}
 */
function inSafeRange(counts) {
  const { tp, fp, fn, tn } = counts;
  const total = tp + fp + fn + tn;
  if (total === 0 || (total > 1e-20 && total < 1e20)) return counts;
  const unit = 2 ** Math.floor(Math.log2(total));
  return { tp: tp / unit, fp: fp / unit, fn: fn / unit, tn: tn / unit };
}

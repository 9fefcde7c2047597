// Intervals by formula, for independent cases of equal weight. They are those of the library.
/** @import { Counts } from "./entries.js" */
/** @import { Pricing } from "./pricing.js" */
import { betaQuantile } from "./beta.js";
import { metric } from "./metrics.js";

/** @typedef {{ method: string | null, level: number, z: number }} Method */
/** @typedef {[number, number]} Ends */

/** @type {Record<string, (counts: Counts) => [number, number]>} The hits and misses of a share. */
const SHARES = {
  recall: ({ tp, fn }) => [tp, fn],
  specificity: ({ tn, fp }) => [tn, fp],
  fpr: ({ tn, fp }) => [fp, tn],
  fnr: ({ tp, fn }) => [fn, tp],
};

/** @type {typeof SHARES} Those that are shares only at the data's own prevalence. */
const SHARES_AS_COUNTED = {
  precision: ({ tp, fp }) => [tp, fp],
  npv: ({ tn, fn }) => [tn, fn],
  accuracy: ({ tp, fp, fn, tn }) => [tp + tn, fp + fn],
  flag_rate: ({ tp, fp, fn, tn }) => [tp + fp, fn + tn],
  jaccard: ({ tp, fp, fn }) => [tp, fp + fn],
};

/**
 * A metric's interval, unless it is undefined or would take resampling.
 * @param {string} name
 * @param {Counts} counts As they were counted.
 * @param {Pricing} pricing
 * @param {Method} method
 * @returns {Ends | undefined}
 */
export function intervalOf(name, counts, pricing, method) {
  const value = metric(name, pricing.restate(counts));
  const ends = method.method && !Number.isNaN(value) && endsOf(name, counts, pricing, method);
  return ends ? [Math.min(ends[0], value), Math.max(ends[1], value)] : undefined;
}

/** @type {(name: string, counts: Counts, pricing: Pricing, method: Method) => number[] | undefined} */
function endsOf(name, counts, pricing, method) {
  const share = SHARES[name] ?? (pricing.prevalence ? undefined : SHARES_AS_COUNTED[name]);
  if (share) return proportion(...share(counts), method);
  if (name === "f1")
    return endsOf("jaccard", counts, pricing, method)?.map((j) => (2 * j) / (1 + j));
  if (name.startsWith("lr_")) return likelihoodRatio(counts, name === "lr_positive", method);
  if (name !== "precision" && name !== "npv") return undefined;
  // Mercaldo's interval: Bayes' rule on the ends of the likelihood ratio.
  const prior = pricing.prevalence / (100 - pricing.prevalence);
  const odds = likelihoodRatio(counts, name === "precision", method).map((ratio) => prior * ratio);
  return name === "precision"
    ? odds.map((o) => o / (1 + o))
    : odds.map((o) => 1 / (1 + o)).reverse();
}

/**
 * Wilson's interval, or Clopper and Pearson's.
 * @type {(hits: number, misses: number, method: Method) => Ends}
 */
function proportion(hits, misses, { method, level, z }) {
  const [cases, tail] = [hits + misses, (1 - level) / 2];
  const [share, pull] = [hits / cases, z ** 2 / cases];
  const spread = Math.sqrt(pull * (share * (1 - share) + pull / 4));
  const [low, high] = [-1, 1].map((side) => (share + pull / 2 + side * spread) / (1 + pull));
  const isExact = method === "exact";
  return [
    hits ? (isExact ? betaQuantile(tail, hits, misses + 1) : low) : 0,
    misses ? (isExact ? betaQuantile(1 - tail, hits + 1, misses) : high) : 1,
  ];
}

/**
 * The log method, with half a case added to each cell if one is empty.
 * @type {(counts: Counts, isOfFlagged: boolean, method: Method) => number[]}
 */
function likelihoodRatio(counts, isOfFlagged, { z }) {
  const cells = [counts.tp, counts.fp, counts.fn, counts.tn];
  const [tp, fp, fn, tn] = cells.map((cell) => (Math.min(...cells) ? cell : cell + 0.5));
  const [top, bottom] = isOfFlagged ? [tp, fp] : [fn, tn];
  const error = Math.sqrt(Math.max(1 / top - 1 / (tp + fn) + 1 / bottom - 1 / (fp + tn), 0));
  return [-1, 1].map(
    (side) => (top / (tp + fn) / (bottom / (fp + tn))) * Math.exp(side * z * error),
  );
}

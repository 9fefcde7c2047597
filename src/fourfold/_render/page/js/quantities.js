// What can be asked of each threshold: the cost, a metric, or its average over both classes.
/** @import { Counts, PricedCounts } from "./entries.js" */
/** @import { Pricing } from "./pricing.js" */
/** @import { Rational } from "./rational.js" */
import { ENTRIES } from "./entries.js";
import { amount } from "./figures.js";
import { metric, shown } from "./metrics.js";
import { tidy } from "./pricing.js";

/**
 * @typedef {object} Quantity
 * @property {string} name
 * @property {string} title
 * @property {string} inSentence
 * @property {string} group
 * @property {number} low
 * @property {number} high
 * @property {boolean} isGain Whether more is better.
 * @property {boolean} isAmount Whether it is a sum rather than a ratio.
 * @property {boolean} needsTruth Whether it depends on the true classes, unlike the flag rate.
 * @property {(pricing: Pricing, counts: Counts) => number} value NaN if it is undefined.
 * @property {(pricing: Pricing, counts: Counts) => Rational} [exact] Averages have none.
 * @property {(value: number) => string} text
 */

/** @type {Quantity} */
export const COST = {
  name: "cost",
  title: "Cost",
  inSentence: "cost",
  group: "",
  low: 0,
  high: Infinity,
  isGain: false,
  isAmount: true,
  needsTruth: true,
  value: (pricing, counts) => pricing.total(counts),
  exact: (pricing, counts) => pricing.exactTotal(counts),
  text: (value) => amount(tidy(value)),
};

/** What a metric can be of, besides the positive class, with the heading of each in a menu. */
const SCOPES = {
  "": "",
  "Negative-class": "Of the negative class",
  "Worst-class": "Of the class that is worse in it",
  Macro: "Macro averages of both classes",
  Micro: "Micro averages of both classes",
  Weighted: "Weighted averages of both classes",
};

/** By the names that the command line has for them, but for those of the negative class. */
export const QUANTITIES = Object.fromEntries(
  [
    COST,
    ...Object.entries(SCOPES).flatMap(([scope, group]) =>
      Object.keys(ENTRIES)
        .filter((name) => scope !== "Worst-class" || ENTRIES[name].better)
        .map((name) => counted(name, scope, group)),
    ),
  ].map((quantity) => [quantity.name, quantity]),
);

/**
 * @param {string} name
 * @param {string} scope
 * @param {string} group
 * @returns {Quantity}
 */
function counted(name, scope, group) {
  const { title, inSentence, low, high, better, isAmount, exact } = ENTRIES[name];
  const average = scope === "Negative-class" ? "" : scope;
  /** @type {<T>(counts: Record<keyof Counts, T>) => Record<keyof Counts, T>} */
  const own = (c) => (scope ? { tp: c.tn, fp: c.fn, fn: c.fp, tn: c.tp } : c);
  return {
    name: scope ? `${scope.toLowerCase().replace("-", "_")}_${name}` : name,
    title: scope ? `${scope} ${inSentence}` : title,
    inSentence: scope ? `${scope.toLowerCase()} ${inSentence}` : inSentence,
    group,
    low,
    high,
    isGain: better === "higher",
    isAmount,
    needsTruth: Boolean(average) || !["flag_rate", "flagged"].includes(name),
    value: average
      ? (pricing, counts) => averaged(name, average, pricing.restate(counts))
      : (pricing, counts) => metric(name, own(pricing.restate(counts))),
    exact: average ? undefined : (pricing, counts) => exact(own(pricing.exactly(counts))),
    text: (value) => shown(name, value),
  };
}

/**
 * An average over the classes that occur, in which an undefined value counts as the worst.
 * @param {string} name
 * @param {string} average
 * @param {Counts} counts
 */
function averaged(name, average, { tp, fp, fn, tn }) {
  const both = [
    { tp, fp, fn, tn },
    { tp: tn, fp: fn, fn: fp, tn: tp },
  ].filter((c) => c.tp + c.fn + (average === "Weighted" ? 0 : c.fp) > 0);
  if (average === "Micro") {
    const [right, wrong] = [tp + tn, fp + fn];
    const pooled = { tp: right, fp: wrong, fn: wrong, tn: right };
    return metric(name, both.length === 2 ? pooled : (both[0] ?? pooled));
  }
  const { better, low, high } = ENTRIES[name];
  const [worst, worse] = better === "lower" ? [high, Math.max] : [low, Math.min];
  const raw = both.map((c) => metric(name, c));
  const values = raw.map((value) => (Number.isNaN(value) ? worst : value));
  if (average === "Worst-class") {
    const counted = values.filter((_, at) => !Number.isNaN(raw[at]) || both[at].tp + both[at].fn);
    return raw.every(Number.isNaN) ? NaN : worse(...counted);
  }
  let [sum, total] = [0, 0];
  both.forEach((c, place) => {
    const weight = average === "Macro" ? 1 : c.tp + c.fn;
    sum += weight * values[place];
    total += weight;
  });
  return sum / total;
}

/**
 * The counts that bound a quantity. A labelled sample's flags are counted among all the rows.
 * @param {Quantity} quantity
 * @param {Pricing} pricing
 * @param {PricedCounts} counts
 * @returns {Counts[]}
 */
export function boundsFor({ needsTruth }, { prevalence, sweep }, counts) {
  if (needsTruth || prevalence || !counts.flagBounds) return [counts];
  const cases = Math.round(sweep.positives + sweep.negatives);
  return counts.flagBounds.map((flagged) => ({ tp: 0, fp: flagged, fn: 0, tn: cases - flagged }));
}

/**
 * How far rounding can move a value. A difference such as MCC keeps its noise near zero.
 * @param {Quantity} quantity
 * @param {number} value
 */
export function noiseNear({ low }, value) {
  return Number.isFinite(value) ? 2 ** -44 * (low < 0 ? 1 : Math.abs(value)) : 0;
}

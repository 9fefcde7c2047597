// What can be asked of each threshold: the cost, a metric, or its average over both classes.
/** @import { Counts } from "./entries.js" */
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
 * @property {string} group
 * @property {number} low
 * @property {number} high
 * @property {boolean} isGain Whether more is better.
 * @property {boolean} isAmount Whether it is a sum rather than a ratio.
 * @property {(pricing: Pricing, counts: Counts) => number} value NaN if it is undefined.
 * @property {(pricing: Pricing, counts: Counts) => Rational} [exact] Averages have none.
 * @property {(value: number) => string} text
 */

/** @type {Quantity} */
export const COST = {
  name: "cost",
  title: "Cost",
  group: "",
  low: 0,
  high: Infinity,
  isGain: false,
  isAmount: true,
  value: (pricing, counts) => pricing.total(counts),
  exact: (pricing, counts) => pricing.exactTotal(counts),
  text: (value) => amount(tidy(value)),
};

/** By the names that the command line has for them. */
export const QUANTITIES = Object.fromEntries(
  [
    COST,
    ...["", "Macro", "Micro", "Weighted"].flatMap((average) =>
      Object.keys(ENTRIES).map((name) => counted(name, average)),
    ),
  ].map((quantity) => [quantity.name, quantity]),
);

/**
 * @param {string} name
 * @param {string} average
 * @returns {Quantity}
 */
function counted(name, average) {
  const { title, inSentence, low, high, better, isAmount, exact } = ENTRIES[name];
  return {
    name: average ? `${average.toLowerCase()}_${name}` : name,
    title: average ? `${average} ${inSentence}` : title,
    group: average && `${average} averages of both classes`,
    low,
    high,
    isGain: better === "higher",
    isAmount,
    value: average
      ? (pricing, counts) => averaged(name, average, pricing.restate(counts))
      : (pricing, counts) => metric(name, pricing.restate(counts)),
    exact: average ? undefined : (pricing, counts) => exact(pricing.exactly(counts)),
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
  let [sum, total] = [0, 0];
  for (const c of both) {
    const [value, weight] = [metric(name, c), average === "Macro" ? 1 : c.tp + c.fn];
    sum += weight * (Number.isNaN(value) ? (better === "lower" ? high : low) : value);
    total += weight;
  }
  return sum / total;
}

/**
 * How far rounding can move a value. A difference such as MCC keeps its noise near zero.
 * @param {Quantity} quantity
 * @param {number} value
 */
export function noiseNear({ low }, value) {
  return Number.isFinite(value) ? 2 ** -44 * (low < 0 ? 1 : Math.abs(value)) : 0;
}

// Conditions that a threshold must meet, written as on the command line: "recall>=0.95".
/** @import { Counts } from "./entries.js" */
/** @import { Pricing } from "./pricing.js" */
/** @import { Quantity } from "./quantities.js" */
import { boundsFor, noiseNear, QUANTITIES } from "./quantities.js";
import { Rational } from "./rational.js";

/** @typedef {{ quantity: Quantity, operator: string, bound: number }} Requirement */

/** @type {Record<string, { symbol: string, holds: (excess: number) => boolean }>} */
export const OPERATORS = {
  ">=": { symbol: "≥", holds: (excess) => excess >= 0 },
  ">": { symbol: ">", holds: (excess) => excess > 0 },
  "<=": { symbol: "≤", holds: (excess) => excess <= 0 },
  "<": { symbol: "<", holds: (excess) => excess < 0 },
};

/**
 * The requirements of a list with commas, without any that cannot be read.
 * @param {string} text
 * @returns {Requirement[]}
 */
export function readRequirements(text) {
  return text.split(",").flatMap((rule) => {
    const [, name, operator, number] = /^([\w.]+)([<>]=?)([-+.\de]+)$/.exec(rule) ?? [];
    const [quantity, bound] = [QUANTITIES[name], Number(number)];
    const isKnown = Object.hasOwn(QUANTITIES, name) && Number.isFinite(bound);
    return isKnown ? [{ quantity, operator, bound }] : [];
  });
}

/** @param {Requirement[]} requirements */
export function writeRequirements(requirements) {
  return requirements.map((r) => `${r.quantity.name}${r.operator}${r.bound}`).join(",");
}

/**
 * Whether the thresholds that give some counts all meet a requirement.
 * @param {Requirement} requirement
 * @param {Pricing} pricing
 * @param {Counts} counts
 */
export function isMet(requirement, pricing, counts) {
  const bounds = boundsFor(requirement.quantity, pricing, counts);
  return bounds.every((each) => isMetBy(requirement, pricing, each));
}

/**
 * Whole counts are compared with the bound exactly. An undefined value never meets it.
 * @param {Requirement} requirement
 * @param {Pricing} pricing
 * @param {Counts} counts
 */
function isMetBy({ quantity, operator, bound }, pricing, counts) {
  const { holds } = OPERATORS[operator];
  const excess = quantity.value(pricing, counts) - bound;
  if (!(Math.abs(excess) <= noiseNear(quantity, bound))) return holds(excess);
  const exact = pricing.sweep.isWhole ? quantity.exact?.(pricing, counts) : undefined;
  return holds(exact?.compare(Rational.of(bound)) ?? 0);
}

/**
 * By how much counts miss a requirement, as a share of its bound.
 * @param {Requirement} requirement
 * @param {Pricing} pricing
 * @param {Counts} counts
 */
export function shortfall({ quantity, operator, bound }, pricing, counts) {
  const shortfalls = boundsFor(quantity, pricing, counts).map((each) => {
    const excess = quantity.value(pricing, each) - bound;
    return operator.startsWith(">") ? -excess : excess;
  });
  const missed = Math.max(...shortfalls, 0);
  return Number.isNaN(missed) ? Infinity : missed / (Math.abs(bound) || 1);
}

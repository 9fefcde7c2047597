// The functions that a metric's formula may call.

export const sqrt = Math.sqrt;
export const max = Math.max;

/**
 * The mean of those of the two that are defined.
 * @param {number} one
 * @param {number} other
 */
export function mean(one, other) {
  if (Number.isNaN(one)) return other;
  return Number.isNaN(other) ? one : (one + other) / 2;
}

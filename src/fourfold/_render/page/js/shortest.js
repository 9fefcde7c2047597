// The threshold to recommend within a range. It is the one that the library recommends.
import { Rational } from "./rational.js";

const { of } = Rational;

/**
 * A short decimal near the middle of a range, or just inside an open one, if there is one that fits.
 * @param {[number, number]} range Its lower and its upper end.
 * @param {[number, number]} scores The lowest and the highest finite score.
 * @param {(threshold: number) => boolean} fits
 */
export function shortDecimal([low, high], [smallest, largest], fits) {
  if (!Number.isFinite(low) && !Number.isFinite(high)) [low, high] = [smallest, largest];
  if (Number.isFinite(low) && Number.isFinite(high)) {
    const middle = of(low).plus(of(high)).over(of(2));
    return shortestNear(middle, of(high).minus(of(low)).over(of(4)), 0, fits);
  }
  const [edge, inwards] = Number.isFinite(low) ? [low, 1] : [high, -1];
  const reach = of((largest / 2 - smallest / 2) / 25 || Math.abs(edge) / 50 || 1);
  // An end that the range excludes must be stepped over, not just rounded to.
  const nudge = fits(edge) ? of(0) : reach.over(of(1000 * inwards));
  return shortestNear(of(edge).plus(nudge), reach, inwards, fits);
}

/**
 * @param {Rational} aim
 * @param {Rational} reach
 * @param {number} direction 1 rounds up, -1 down, and 0 to the nearest.
 * @param {(threshold: number) => boolean} fits
 */
function shortestNear(aim, reach, direction, fits) {
  const { top, bottom } = size(aim).max(reach);
  const leading = String(top).length - String(bottom).length + 2;
  for (let exponent = leading; exponent > leading - 21; exponent--) {
    const power = 10n ** BigInt(Math.abs(exponent));
    const unit = exponent < 0 ? new Rational(1n, power) : new Rational(power);
    const units = rounded(aim.over(unit), direction);
    const isNear = size(new Rational(units).times(unit).minus(aim)).compare(reach) <= 0;
    if (isNear && fits(Number(`${units}e${exponent}`))) return Number(`${units}e${exponent}`);
  }
}

/** @param {Rational} number */
function size({ top, bottom }) {
  return new Rational(top < 0n ? -top : top, bottom);
}

/**
 * @param {Rational} number
 * @param {number} direction
 */
function rounded(number, direction) {
  const [{ top, bottom }, sign] = [size(number), number.top < 0n ? -1 : 1];
  const extra = direction ? (direction === sign ? bottom - 1n : 0n) : bottom / 2n;
  return BigInt(sign) * ((top + extra) / bottom);
}

// Arithmetic without rounding, for deciding ties and bounds as the library does.
import { fractionOf } from "./figures.js";

export class Rational {
  /**
   * @param {bigint} top
   * @param {bigint} [bottom] Never negative; 0 for an undefined value.
   * @param {boolean} [isRoot] The value is the fraction's square root, with the fraction's sign.
   */
  constructor(top, bottom = 1n, isRoot = false) {
    this.top = top;
    this.bottom = bottom;
    this.isRoot = isRoot;
  }

  /**
   * The decimal that a number prints as: 0.1 is a tenth.
   * @param {number} number
   */
  static of(number) {
    if (Number.isSafeInteger(number)) return new Rational(BigInt(number));
    return new Rational(...fractionOf(number));
  }

  /** @param {Rational} other A formula may multiply and divide roots, but not add them. */
  plus({ top, bottom }) {
    if (bottom === this.bottom) return new Rational(this.top + top, bottom);
    return new Rational(this.top * bottom + top * this.bottom, this.bottom * bottom);
  }

  /** @param {Rational} other */
  minus({ top, bottom }) {
    return this.plus(new Rational(-top, bottom));
  }

  /** @param {Rational} other */
  times(other) {
    const [a, b] = alike(this, other);
    return new Rational(a.top * b.top, a.bottom * b.bottom, a.isRoot);
  }

  /** @param {Rational} other */
  over({ top, bottom, isRoot }) {
    const sign = top < 0n ? -1n : 1n;
    return this.times(new Rational(sign * bottom, sign * top, isRoot));
  }

  sqrt() {
    return new Rational(this.top, this.bottom, true);
  }

  /** @param {Rational} other */
  max(other) {
    return this.compare(other) < 0 ? other : this;
  }

  /** @param {Rational} other The mean is of those of the two that are defined. */
  mean(other) {
    if (!this.bottom) return other;
    return other.bottom ? this.plus(other).over(new Rational(2n)) : this;
  }

  /**
   * The sign of the difference.
   * @param {Rational} other
   */
  compare(other) {
    const [a, b] = alike(this, other);
    const excess = a.top * b.bottom - b.top * a.bottom;
    return excess > 0n ? 1 : excess < 0n ? -1 : 0;
  }
}

/**
 * Both as roots, if either is one.
 * @param {[Rational, Rational]} pair
 */
function alike(...pair) {
  if (pair[0].isRoot === pair[1].isRoot) return pair;
  return pair.map((x) =>
    x.isRoot ? x : new Rational(x.top * (x.top < 0n ? -x.top : x.top), x.bottom ** 2n, true),
  );
}

// Quantiles of the beta distribution, for exact intervals.

const STEPS = 2000;

/**
 * The value below which a share of Beta(a, b) lies, to about five digits of its spread.
 * Its density is summed in log odds, where it is smooth and bell-shaped for any a and b from 1 up.
 * @param {number} share
 * @param {number} a
 * @param {number} b
 */
export function betaQuantile(share, a, b) {
  const [mode, spread] = [Math.log(a / b), Math.sqrt(1 / a + 1 / b)];
  const [first, step] = [mode - 20 * spread, (40 * spread) / STEPS];
  /** @param {number} x */
  const logDensity = (x) => -a * Math.log1p(Math.exp(-x)) - b * Math.log1p(Math.exp(x));
  const [peak, sums] = [logDensity(mode), new Float64Array(STEPS + 1)];
  for (let i = 0; i < STEPS; i++)
    sums[i + 1] = sums[i] + Math.exp(logDensity(first + (i + 0.5) * step) - peak);
  const wanted = share * sums[STEPS];
  const after = sums.findIndex((sum) => sum >= wanted);
  const place = after - (sums[after] - wanted) / (sums[after] - sums[after - 1]);
  return 1 / (1 + Math.exp(-(first + place * step)));
}

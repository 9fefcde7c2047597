// Numbers as people read them, by the same rules as the text report: rounding never lies.

export const UNDEFINED = "—";

/**
 * The decimal that a number prints as, as an exact fraction.
 * @param {number} number
 * @returns {[bigint, bigint]}
 */
export function fractionOf(number) {
  const [digits, power] = number.toExponential().split("e");
  const exponent = Number(power) - (digits.split(".")[1] ?? "").length;
  const top = BigInt(digits.replace(".", ""));
  return exponent < 0 ? [top, 10n ** BigInt(-exponent)] : [top * 10n ** BigInt(exponent), 1n];
}

/**
 * A ratio with halves rounded up. 0, 1 and -1 appear only when exact.
 * @param {number} value
 * @param {number} [digits]
 */
export function decimal(value, digits = 3) {
  return Number.isFinite(value) ? rounded(value, digits, 1n) : notFinite(value);
}

/**
 * A share in percent. 0% and 100% appear only when exact.
 * @param {number} share
 * @param {number} [digits]
 */
export function percent(share, digits = 1) {
  return Number.isFinite(share) ? `${rounded(share, digits, 100n)}%` : notFinite(share);
}

/**
 * A share that someone gave, in percent and with all its digits.
 * @param {number} share
 */
export function statedPercent(share) {
  return `${Number((100 * share).toPrecision(10))}%`;
}

/** From this size up, an amount is shown as a whole number. */
let wholeFrom = Infinity;

/** Show counts and costs without decimals from now on, since a labelled sample only estimates them. */
export function roundEstimates() {
  wholeFrom = 10;
}

/**
 * A count or a cost: in full if whole, else with two decimals or three digits.
 * @param {number} value
 */
export function amount(value) {
  if (!Number.isFinite(value)) return notFinite(value);
  if (Number.isSafeInteger(value)) return written(BigInt(value), 0);
  const size = Math.abs(value);
  if (size >= 1e15) return value.toExponential(2);
  if (size >= wholeFrom) return amount(Math.round(value));
  if (size < 1) return String(Number(value.toPrecision(3)));
  return written(inSteps(value, 100n), 2);
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/**
 * A round amount on an axis: 7.5, 2,000, 250K.
 * @param {number} value
 */
export function brief(value) {
  if (value >= 1e15 || (value > 0 && value < 1e-3)) return value.toExponential();
  return value >= 1e4 ? COMPACT.format(value) : value >= 1e3 ? amount(value) : String(value);
}

/**
 * A threshold with every digit that it needs.
 * @param {number} value
 */
export function exact(value) {
  return Number.isFinite(value) ? String(value) : notFinite(value);
}

/**
 * "1 case", "2 cases".
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun) {
  return `${amount(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {number} value */
function notFinite(value) {
  return Number.isNaN(value) ? UNDEFINED : value > 0 ? "∞" : "-∞";
}

/**
 * @param {number} value
 * @param {number} digits
 * @param {bigint} scale
 */
function rounded(value, digits, scale) {
  const one = scale * 10n ** BigInt(digits);
  const steps = inSteps(value, one);
  const landmark = Number(steps) / Number(one);
  if (![-1, 0, 1].includes(landmark) || value === landmark) return written(steps, digits);
  return value > landmark ? `<${written(steps + 1n, digits)}` : `>${written(steps - 1n, digits)}`;
}

/**
 * `value * steps` to the nearest whole number, halves away from zero.
 * @param {number} value
 * @param {bigint} steps
 */
function inSteps(value, steps) {
  const [top, bottom] = fractionOf(Math.abs(value));
  const size = (2n * top * steps + bottom) / (2n * bottom);
  return value < 0 ? -size : size;
}

/**
 * @param {bigint} steps
 * @param {number} digits
 */
function written(steps, digits) {
  const text = String(steps < 0n ? -steps : steps).padStart(digits + 1, "0");
  const whole = text.slice(0, text.length - digits).replace(/\B(?=(\d{3})+$)/g, ",");
  return `${steps < 0n ? "-" : ""}${whole}${digits ? `.${text.slice(-digits)}` : ""}`;
}

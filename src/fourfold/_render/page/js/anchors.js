// The simulator's made-up scores.
import { Sweep } from "./sweep.js";

const POSITIVE = [95, 88, 82, 76, 71, 65, 58, 52, 43, 34];
const NEGATIVE = [72, 60, 53, 46, 36, 31, 25, 19, 12, 5];

/**
 * @param {number} positives
 * @param {number} negatives
 */
export function madeUpScores(positives, negatives) {
  return { positives: spread(POSITIVE, positives), negatives: spread(NEGATIVE, negatives) };
}

/**
 * The counts at the slider's 101 positions, from 1.00 down.
 * @param {number} positives
 * @param {number} negatives
 */
export function madeUpSweep(positives, negatives) {
  const scores = madeUpScores(positives, negatives);
  const states = Array.from({ length: 101 }, (_, step) => {
    const reached = (100 - step) / 100;
    const tp = scores.positives.filter((score) => score >= reached).length;
    const fp = scores.negatives.filter((score) => score >= reached).length;
    return {
      reached,
      until: (99 - step) / 100,
      counts: { tp, fp, fn: positives - tp, tn: negatives - fp },
    };
  });
  return new Sweep(states);
}

/**
 * Some of the slider's positions in words, ascending: ["0.32 to 0.34", "0.5"].
 * @param {Sweep} sweep
 * @param {number[]} indexes
 */
export function positionsInWords(sweep, indexes) {
  return sweep
    .runs(indexes)
    .reverse()
    .map(([first, last]) =>
      [...new Set([last, first])].map((i) => sweep.states[i].reached.toFixed(2)),
    )
    .map((ends) => ends.join(" to "));
}

/**
 * Evenly spaced scores along ten anchors. It works in integers and divides once, because
 * interpolating in floats puts some cases on the wrong side of a threshold.
 * @param {number[]} anchors In hundredths.
 * @param {number} cases
 */
function spread(anchors, cases) {
  return Array.from({ length: cases }, (_, i) => {
    const [top, bottom] = cases === 1 ? [9, 2] : [9 * i, cases - 1];
    const k = Math.min(Math.floor(top / bottom), 8);
    return (
      (anchors[k] * bottom + (anchors[k + 1] - anchors[k]) * (top - k * bottom)) / (100 * bottom)
    );
  });
}

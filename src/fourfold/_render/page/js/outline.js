// The states that are worth drawing, so that a curve costs the same however many there are.
/** @import { State, Sweep } from "./sweep.js" */

/** About a pixel, as a share of a curve's side. */
const VISIBLE = 1 / 250;
/** Precision depends on the ratio of two counts, so small ones are followed closely. */
const GROWTH = 1.04;

/** @type {WeakMap<Sweep, State[]>} */
const outlines = new WeakMap();

/**
 * The first and the last state, and those on either side of each visible move.
 * @param {Sweep} sweep
 */
export function outline(sweep) {
  const { states, positives, negatives } = sweep;
  let last = states[0].counts;
  // One dear row can move the cost a long way.
  const [misses, alarms] = [last.priced?.fn ?? 0, states.at(-1)?.counts.priced?.fp ?? 0];
  /** @param {State} state */
  const hasMoved = ({ counts: { tp, fp, priced } }) =>
    tp > Math.min(last.tp + VISIBLE * positives, last.tp * GROWTH) ||
    fp > Math.min(last.fp + VISIBLE * negatives, last.fp * GROWTH) ||
    (priced &&
      last.priced &&
      (last.priced.fn - priced.fn > VISIBLE * misses ||
        priced.fp - last.priced.fp > VISIBLE * alarms));
  const kept =
    outlines.get(sweep) ??
    states.filter((state, index) => {
      const next = states[index + 1];
      if (index && next && !hasMoved(state) && !hasMoved(next)) return false;
      last = state.counts;
      return true;
    });
  outlines.set(sweep, kept);
  return kept;
}

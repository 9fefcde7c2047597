// Drag the threshold on real scores.
/** @import { Axis } from "./distribution.js" */
/** @import { SweepData } from "./sweep.js" */
import { fourCells } from "./cells.js";
import { numberBox, slider } from "./controls.js";
import { costCurve, metricCurve } from "./curves.js";
import { bars, distribution } from "./distribution.js";
import { button, card, el } from "./dom.js";
import { amount, decimal, exact, percent } from "./figures.js";
import { costBoxes, isCost, verdict } from "./prices.js";
import { Pricing, tidy } from "./pricing.js";
import { BASELINES, readouts } from "./readouts.js";
import { createStore } from "./store.js";
import { revive, Sweep } from "./sweep.js";

/**
 * @typedef {object} Settings
 * @property {string} positive
 * @property {string} negative
 * @property {number | string} threshold
 * @property {{ fp: number, fn: number }} costs
 * @property {number} distinct
 * @property {boolean} allTies
 * @property {Axis & { cut: boolean }} axis
 * @property {Parameters<typeof bars>[0]} histogram
 * @property {Record<string, number | null>} areas
 */

const METRICS = ["recall", "precision", "specificity", "f1", "accuracy", "mcc"];

/**
 * @param {HTMLElement} root
 * @param {SweepData & Settings} data
 */
export function start(root, data) {
  const sweep = Sweep.from(data);
  const { axis, positive, negative } = data;
  const store = createStore(
    {
      threshold: revive(data.threshold),
      costFp: data.costs.fp,
      costFn: data.costs.fn,
      prevalence: 0,
    },
    (s) => isCost(s.costFp) && isCost(s.costFn) && s.prevalence >= 0 && s.prevalence < 100,
  );
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold });
  const ownPrevalence = (100 * sweep.positives) / (sweep.positives + sweep.negatives);

  const title = axis.cut ? "Score (the outer bars include scores beyond the axis)" : "Score";
  const names = { positive: `Actually ${positive}`, negative: `Actually ${negative}` };
  const scores = distribution(axis, { ...names, title, sign: sweep.sign }, move);
  const threshold = slider("Threshold", axis, () => true, move);
  const prevalence = numberBox(
    "Prevalence, %",
    (share) => share > 0 && share < 100,
    (share) => store.set({ prevalence: share }),
  );
  prevalence.element.hidden = !(sweep.positives && sweep.negatives);
  const summary = verdict(() => move(sweep.thresholdFor(...widest(sweep, choice.runs))));
  const note = el("p", { class: "quiet", role: "status" });
  const cells = fourCells(positive, negative);
  const metrics = readouts(METRICS, { beside: BASELINES });
  const curves = [
    metricCurve("ROC", ["fpr", "recall"], move),
    metricCurve("Precision and recall", ["recall", "precision"], move),
    costCurve(axis, move),
  ];
  curves[0].note.append(`area ${decimal(data.areas.roc_auc ?? NaN)}`);

  const reset = button("Reset", store.reset);
  const fields = el("div", { class: "fields" }, ...costBoxes(store), prevalence.element, reset);
  root.append(
    card("Drag the threshold", scores.element, threshold.element, fields, summary.element, note),
    el(
      "div",
      { class: "pair" },
      card("What happens", cells.element),
      card("How good", metrics.element),
    ),
    el("div", { class: "trio" }, ...curves.map((curve) => curve.element)),
  );

  let choice = choose(sweep, store.get());
  store.watch((state) => {
    if (choice.key !== keyOf(state)) choice = choose(sweep, state);
    const { pricing, runs, ranges } = choice;
    const known = sweep.nearestKnown(state.threshold);
    const index = sweep.indexAt(known);
    const { counts } = sweep.states[index];

    scores.show({
      threshold: known,
      counts,
      cheapest: ranges,
      marks: bars(data.histogram, known, sweep.sign),
    });
    threshold.show(known);
    prevalence.show(state.prevalence || Number(ownPrevalence.toPrecision(3)));
    cells.show(counts, {
      fp: `cost ${amount(tidy(pricing.ofAlarms(counts)))}`,
      fn: `cost ${amount(tidy(pricing.ofMisses(counts)))}`,
    });
    metrics.show(pricing.restate(counts), !pricing.prevalence);
    summary.show(
      pricing.total(counts),
      pricing.total(sweep.states[runs[0][0]].counts),
      choice.spans,
      runs.some(([first, last]) => first <= index && index <= last),
    );
    for (const curve of curves) curve.show({ pricing, threshold: known, cheapest: ranges });
    curves[1].note.textContent = pricing.prevalence
      ? `at ${exact(pricing.prevalence)}% prevalence`
      : `average precision ${decimal(data.areas.average_precision ?? NaN)}`;
    note.textContent = [
      pricing.prevalence &&
        `Metrics and costs are restated for as many cases at ${exact(pricing.prevalence)}% prevalence. ` +
          `The counts are those of the data, at ${percent(ownPrevalence / 100)}.`,
      known !== state.threshold &&
        `${exact(state.threshold)} is not on this page, so it shows the nearest that is: ${exact(known)}.`,
      data.gaps.length &&
        `This page holds ${amount(sweep.states.length)} of the ${amount(data.distinct + 1)} thresholds. ` +
          `Every count is exact, and so is the lowest cost${data.allTies ? "" : ", though more may tie for it"}.`,
    ]
      .filter(Boolean)
      .join(" ");
  });
}

/** @typedef {{ costFp: number, costFn: number, prevalence: number }} Prices */

/** @param {Prices} state */
function keyOf({ costFp, costFn, prevalence }) {
  return String([costFp, costFn, prevalence]);
}

/**
 * The cheapest thresholds at the current prices.
 * @param {Sweep} sweep
 * @param {Prices} state
 */
function choose(sweep, state) {
  const pricing = new Pricing(sweep, { fp: state.costFp, fn: state.costFn }, state.prevalence);
  const runs = sweep.runs(pricing.cheapest());
  if (sweep.sign > 0) runs.reverse();
  /** @type {[number, number][]} */
  const ranges = runs.map(([first, last]) => [
    sweep.states[first].reached,
    sweep.states[last].until,
  ]);
  const spans = ranges.map((range) => inWords(range, sweep.sign));
  return { key: keyOf(state), pricing, runs, ranges, spans };
}

/**
 * The widest run with two ends, or else the first.
 * @param {Sweep} sweep
 * @param {[number, number][]} runs
 */
function widest({ states }, runs) {
  /** @param {[number, number]} run */
  const width = ([first, last]) => {
    const size = Math.abs(states[first].reached - states[last].until);
    return Number.isFinite(size) ? size : -1;
  };
  return runs.reduce((best, run) =>
    width(run) > width(best) + 1e-9 * Math.abs(width(best)) ? run : best,
  );
}

/**
 * @param {[number, number]} range The end that is included, and the one that is not.
 * @param {number} sign
 */
function inWords([reached, until], sign) {
  const included = Number.isFinite(reached) && `${sign > 0 ? "up to" : "from"} ${exact(reached)}`;
  const excluded = Number.isFinite(until) && `${sign > 0 ? "above" : "below"} ${exact(until)}`;
  const ends = sign > 0 ? [excluded, included] : [included, excluded];
  if (!included && reached * sign < 0) return `at ${exact(reached)}`;
  return ends.filter(Boolean).join(" and ") || "at any threshold";
}

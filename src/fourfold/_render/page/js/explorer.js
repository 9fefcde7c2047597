// Drag the threshold on real scores.
/** @import { Axis } from "./distribution.js" */
/** @import { SweepData } from "./sweep.js" */
/** @import { Store } from "./store.js" */
import { bench } from "./bench.js";
import { countsInWords, fourCells } from "./cells.js";
import { cheapestOf } from "./cheapest.js";
import { numberBox, slider } from "./controls.js";
import { bars, distribution } from "./distribution.js";
import { button, card, el, say } from "./dom.js";
import { amount, decimal, exact, percent } from "./figures.js";
import { costBoxes, isCost, verdict } from "./prices.js";
import { Pricing, tidy } from "./pricing.js";
import { BASELINES, readouts } from "./readouts.js";
import { createStore, derived } from "./store.js";
import { revive, Sweep } from "./sweep.js";

/**
 * @typedef {object} Settings
 * @property {string} positive
 * @property {string} negative
 * @property {number | string} threshold
 * @property {boolean} isOfReport Whether the report's own counts are those at `threshold`.
 * @property {{ fp: number, fn: number }} costs
 * @property {number} distinct
 * @property {boolean} allTies
 * @property {Axis & { cut: boolean }} axis
 * @property {Parameters<typeof bars>[0]} histogram
 * @property {Record<string, number | null>} areas
 */

/** @typedef {{ threshold: number, costFp: number, costFn: number, prevalence: number }} State */

const METRICS = ["recall", "precision", "specificity", "f1", "accuracy", "mcc"];

/**
 * @param {HTMLElement} root
 * @param {SweepData & Settings} data
 */
export function start(root, data) {
  const sweep = Sweep.from(data);
  const { axis, costs } = data;
  const store = createStore(
    { threshold: revive(data.threshold), costFp: costs.fp, costFn: costs.fn, prevalence: 0 },
    (s) => isCost(s.costFp) && isCost(s.costFn) && s.prevalence >= 0 && s.prevalence < 100,
  );
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold });
  const cheapestNow = derived(store, ["costFp", "costFn", "prevalence"], (s) =>
    cheapestOf(new Pricing(sweep, { fp: s.costFp, fn: s.costFn }, s.prevalence)),
  );

  // A bare 1 or "yes" along an axis would not say what it is.
  const [positive, negative] = [data.positive, data.negative].map((name) =>
    data.positive.length + data.negative.length < 10 ? `Actually ${name}` : name,
  );
  const scores = distribution(axis, { positive, negative, title: "Score", sign: sweep.sign }, move);
  const threshold = slider("Threshold", axis, () => true, move);
  const summary = verdict(() => move(cheapestNow().threshold()));
  const [origin, note] = [el("small"), el("p", { class: "quiet", role: "status" })];
  const cells = fourCells(positive, negative);
  const metrics = readouts(METRICS, { beside: BASELINES });
  const boxes = [...costBoxes(store), prevalenceBox(store, sweep), button("Reset", store.reset)];
  const controls = card(
    el("span", { class: "spread" }, "Drag the threshold", origin),
    scores.element,
    threshold.element,
    el("div", { class: "fields" }, ...boxes),
    summary.element,
    note,
  );
  const stage = bench({ controls, cells: cells.element, metrics: metrics.element }, axis, move);
  stage.rocNote.append(`area ${decimal(data.areas.roc_auc ?? NaN)}`);
  root.append(stage.element);

  store.watch((state) => {
    const best = cheapestNow();
    const { pricing, ranges: cheapest } = best;
    const known = sweep.nearestKnown(state.threshold);
    const index = sweep.indexAt(known);
    const { counts } = sweep.states[index];

    const marks = bars(data.histogram, known, sweep.sign);
    scores.show({ threshold: known, counts, cheapest, marks });
    threshold.show(known, countsInWords(counts));
    cells.show(counts, {
      fp: `cost ${amount(tidy(pricing.ofAlarms(counts)))}`,
      fn: `cost ${amount(tidy(pricing.ofMisses(counts)))}`,
    });
    metrics.show(pricing.restate(counts), !pricing.prevalence);
    summary.show(pricing.total(counts), best.cost, best.spans, best.includes(index));
    stage.show({ pricing, threshold: known, cheapest });
    stage.precisionNote.textContent = pricing.prevalence
      ? `at ${exact(pricing.prevalence)}% prevalence`
      : `average precision ${decimal(data.areas.average_precision ?? NaN)}`;
    origin.textContent = originOf(data, known);
    say(note, caveats(data, pricing, state.threshold, known));
  });
}

/**
 * @param {Store<State>} store
 * @param {Sweep} sweep
 */
function prevalenceBox(store, { positives, negatives }) {
  const own = 100 * (positives / (positives + negatives));
  const short = [3, 6, 17].map((digits) => Number(own.toPrecision(digits))).find((n) => n < 100);
  const box = numberBox(
    "Prevalence, %",
    (share) => share > 0 && share < 100,
    (prevalence) => store.set({ prevalence }),
  );
  box.element.hidden = !(positives && negatives);
  store.watch(({ prevalence }) => box.show(prevalence || (short ?? own)));
  return box.element;
}

/**
 * How the threshold shown relates to the parts of the page that do not move.
 * @param {Settings} data
 * @param {number} shown
 */
function originOf({ threshold, isOfReport }, shown) {
  if (!isOfReport) return "The report itself counts the predicted classes";
  const own = revive(threshold);
  return shown === own ? "This is the report's threshold" : `Moved: the report is at ${exact(own)}`;
}

/**
 * @param {SweepData & Settings} data
 * @param {Pricing} pricing
 * @param {number} asked The threshold that was asked for.
 * @param {number} shown
 */
function caveats({ axis, gaps, distinct, allTies }, { sweep, prevalence }, asked, shown) {
  const own = sweep.positives / (sweep.positives + sweep.negatives);
  const notes = [
    "The bars show the actual classes, each scaled to its own tallest bar.",
    axis.cut && "The outer bars include the scores beyond the axis.",
    prevalence &&
      `Metrics and costs are restated for as many cases at ${exact(prevalence)}% prevalence. ` +
        `The counts are those of the data, at ${percent(own)}.`,
    gaps.length &&
      `This page holds ${amount(sweep.states.length)} of the ${amount(distinct + 1)} thresholds. ` +
        `Every count is exact, and so is the lowest cost${allTies ? "" : ", though more may tie for it"}.`,
    shown !== asked &&
      `${exact(asked)} is not among them, so it shows the nearest that is: ${exact(shown)}.`,
  ];
  return notes.filter(Boolean).join(" ");
}

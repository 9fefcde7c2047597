// Made-up scores, on which every figure can be checked by counting dots.
/** @import { Rule } from "./numberbox.js" */
/** @import { Comparison } from "./readouts.js" */
/** @import { Store } from "./store.js" */
import { madeUpScores, madeUpSweep, positionsInWords } from "./anchors.js";
import { bench } from "./bench.js";
import { countsInWords, fourCells } from "./cells.js";
import { slider } from "./controls.js";
import { distribution, dots, snapped } from "./distribution.js";
import { button, card, el } from "./dom.js";
import { cheapestStates } from "./goal.js";
import { lessons } from "./lessons.js";
import { metric } from "./metrics.js";
import { costBoxes, isCost } from "./prices.js";
import { Pricing } from "./pricing.js";
import { COST } from "./quantities.js";
import { questions } from "./questions.js";
import { readouts } from "./readouts.js";
import { createStore, derived } from "./store.js";
import { verdict } from "./verdict.js";

const AXIS = { low: 0, high: 1, step: 0.01 };
const OPENING = { positives: 10, negatives: 10, threshold: 0.5, costFp: 1, costFn: 1 };
const PRESETS = {
  Balanced: {},
  "Rare positives": { positives: 1, negatives: 99, threshold: 1 },
  "F1 against the mean": { positives: 50, negatives: 50, threshold: 0.95 },
};

/** @typedef {typeof OPENING} State */
/** @typedef {Partial<State>} Setting What differs from the opening state. */

/** @type {Record<string, Comparison>} */
const BESIDE = {
  accuracy: {
    words: "by always saying negative",
    figure: "all_negative_accuracy",
    value: ({ tp, fp, fn, tn }) => metric("accuracy", { tp: 0, fp: 0, fn: tp + fn, tn: fp + tn }),
  },
  f1: {
    words: "is the arithmetic mean",
    figure: "mean",
    // One division, so that an exact half is not rounded down by the noise of two.
    value: ({ tp, fp, fn }) => (tp * (2 * tp + fp + fn)) / (2 * (tp + fp) * (tp + fn)),
  },
};

/** @param {number} cases */
const isSize = (cases) => Number.isInteger(cases) && cases >= 0 && cases <= 99;
/** @param {number} threshold */
const isPosition = (threshold) =>
  threshold >= 0 && threshold <= 1 && snapped(AXIS, threshold) === threshold;

/** @param {HTMLElement} root */
export function start(root) {
  const store = createStore(
    OPENING,
    (s) =>
      [s.positives, s.negatives].every(isSize) &&
      [s.costFp, s.costFn].every(isCost) &&
      isPosition(s.threshold),
  );
  const element = workbench(store);
  /** @param {Setting} setting */
  const apply = (setting) => store.set({ ...OPENING, ...setting });
  const course = el("div", { class: "course" }, lessons(store, apply), questions(apply));
  root.append(el("div", { class: "simulator" }, element, course));
}

/** @param {Store<typeof OPENING>} store */
function workbench(store) {
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold: snapped(AXIS, threshold + 1e-9) });
  const current = derived(store, ["positives", "negatives", "costFp", "costFn"], priced);
  const words = { positive: "Positive", negative: "Negative", title: "Score", sign: 1 };
  const scores = distribution(AXIS, words, move);
  const sizes = { low: 0, high: 99, step: 1 };
  /** @type {Rule} */
  const position = {
    fault: (n) => (isPosition(n) ? "" : "Give 0 to 1, in hundredths"),
    perPercent: () => 0.01,
  };
  /** @type {Rule} */
  const size = { fault: (n) => (isSize(n) ? "" : "Give a whole number from 0 to 99") };
  const sliders = {
    threshold: slider("Threshold", AXIS, position, move),
    positives: slider("Actual positives", sizes, size, (positives) => store.set({ positives })),
    negatives: slider("Actual negatives", sizes, size, (negatives) => store.set({ negatives })),
  };
  const presets = Object.entries(PRESETS).map(([name, setting]) =>
    button(name, () => store.set({ ...OPENING, ...setting })),
  );
  const summary = verdict(() => move(current().middle), Infinity);
  const cells = fourCells("Positive", "Negative");
  const metrics = readouts(["accuracy", "precision", "recall", "f1", "prevalence", "flag_rate"], {
    beside: BESIDE,
    digits: (name) => (name === "prevalence" ? 1 : 0),
  });
  const controls = card(
    "Each dot is a case",
    el("div", { class: "buttons", role: "group", "aria-label": "Presets" }, ...presets),
    scores.element,
    ...Object.values(sliders).map((control) => control.element),
    el("div", { class: "fields" }, ...costBoxes(store)),
    summary.element,
  );
  const stage = bench({ controls, cells: cells.element, metrics: metrics.element }, AXIS, move);

  store.watch(({ positives, negatives, threshold }) => {
    const { pricing, best, middle, cheapest, spans, cases } = current();
    const { sweep } = pricing;
    const counts = sweep.at(threshold);
    sliders.threshold.show(threshold, countsInWords(counts));
    sliders.positives.show(positives);
    sliders.negatives.show(negatives);
    scores.show({ threshold, counts, cheapest, marks: dots(cases, threshold) });
    cells.show(counts);
    metrics.show(counts);
    const [here, least] = [counts, sweep.at(middle)].map((c) => COST.text(pricing.total(c)));
    summary.show({ here, best: least, spans, isThere: best.includes(sweep.indexAt(threshold)) });
    stage.show({ pricing, threshold, cheapest });
  });
  return stage.element;
}

/**
 * All that a move of the threshold leaves as it is.
 * @param {typeof OPENING} state
 */
function priced({ positives, negatives, costFp, costFn }) {
  const sweep = madeUpSweep(positives, negatives);
  const pricing = new Pricing(sweep, { fp: costFp, fn: costFn });
  const best = cheapestStates(pricing);
  const position = (/** @type {number} */ index) => sweep.states[index].reached;
  /** @type {[number, number][]} Each position is shaded half a step to either side. */
  const cheapest = sweep
    .runs(best)
    .reverse()
    .map(([first, last]) => [position(first) + 0.005, position(last) - 0.005]);
  return {
    pricing,
    best,
    cheapest,
    middle: position(best[best.length >> 1]),
    spans: positionsInWords(sweep, best).map((span, place) => (place ? span : `at ${span}`)),
    cases: madeUpScores(positives, negatives),
  };
}

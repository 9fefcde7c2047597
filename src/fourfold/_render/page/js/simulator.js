// Made-up scores, on which every figure can be checked by counting dots.
/** @import { Comparison } from "./readouts.js" */
import { madeUpScores, madeUpSweep, positionsInWords } from "./anchors.js";
import { fourCells } from "./cells.js";
import { slider } from "./controls.js";
import { costCurve, metricCurve } from "./curves.js";
import { distribution, dots, snapped } from "./distribution.js";
import { button, card, el } from "./dom.js";
import { lessons } from "./lessons.js";
import { metric } from "./metrics.js";
import { costBoxes, isCost, verdict } from "./prices.js";
import { Pricing } from "./pricing.js";
import { questions } from "./questions.js";
import { readouts } from "./readouts.js";
import { createStore } from "./store.js";

const AXIS = { low: 0, high: 1, step: 0.01 };
const OPENING = { positives: 10, negatives: 10, threshold: 0.5, costFp: 1, costFn: 1 };
const PRESETS = {
  Balanced: {},
  "Rare positives": { positives: 1, negatives: 99, threshold: 1 },
  "F1 against the mean": { positives: 50, negatives: 50, threshold: 0.95 },
};

/** @typedef {Partial<typeof OPENING>} Setting What differs from the opening state. */

/** @type {Record<string, Comparison>} */
const BESIDE = {
  accuracy: {
    words: "by answering negative to everything",
    figure: "all_negative_accuracy",
    value: ({ tp, fp, fn, tn }) => metric("accuracy", { tp: 0, fp: 0, fn: tp + fn, tn: fp + tn }),
  },
  f1: {
    words: "is the plain mean of precision and recall",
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
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold: snapped(AXIS, threshold + 1e-9) });
  /** @param {Setting} setting */
  const apply = (setting) => store.set({ ...OPENING, ...setting });

  const words = {
    positive: "Actual positives",
    negative: "Actual negatives",
    title: "Score",
    sign: 1,
  };
  const scores = distribution(AXIS, words, move);
  const sizes = { low: 0, high: 99, step: 1 };
  const sliders = {
    threshold: slider("Threshold", AXIS, isPosition, move),
    positives: slider(words.positive, sizes, isSize, (positives) => store.set({ positives })),
    negatives: slider(words.negative, sizes, isSize, (negatives) => store.set({ negatives })),
  };
  const presets = Object.entries(PRESETS).map(([name, setting]) =>
    button(name, () => apply(setting)),
  );
  const summary = verdict(() => move(bestPosition));
  const cells = fourCells("Positive", "Negative");
  const metrics = readouts(["accuracy", "precision", "recall", "f1", "prevalence", "flag_rate"], {
    beside: BESIDE,
    digits: (name) => (name === "prevalence" ? 1 : 0),
  });
  const curves = [
    metricCurve("ROC", ["fpr", "recall"], move),
    metricCurve("Precision and recall", ["recall", "precision"], move),
    costCurve(AXIS, move),
  ];

  const controls = card(
    "Each dot is a case",
    scores.element,
    ...Object.values(sliders).map((control) => control.element),
    el(
      "div",
      { class: "fields" },
      ...costBoxes(store),
      el("div", { class: "buttons" }, ...presets),
    ),
    summary.element,
  );
  /** @param {Setting} setting */
  const demonstrate = (setting) => {
    apply(setting);
    // On a narrow screen the lessons are below the controls, out of sight of what they change.
    if (controls.getBoundingClientRect().bottom < 0) controls.scrollIntoView();
  };
  const stage = el(
    "div",
    {},
    controls,
    el(
      "div",
      { class: "pair" },
      card("What happens", cells.element),
      card("How good", metrics.element),
    ),
    el("div", { class: "trio" }, ...curves.map((curve) => curve.element)),
  );
  const course = el("div", { class: "course" }, lessons(demonstrate), questions(apply));
  root.append(el("div", { class: "simulator" }, stage, course));

  let bestPosition = 0;
  store.watch(({ positives, negatives, threshold, costFp, costFn }) => {
    const sweep = madeUpSweep(positives, negatives);
    const pricing = new Pricing(sweep, { fp: costFp, fn: costFn });
    const [counts, best] = [sweep.at(threshold), pricing.cheapest()];
    const position = (/** @type {number} */ index) => sweep.states[index].reached;
    /** @type {[number, number][]} */
    const cheapest = sweep
      .runs(best)
      .map(([first, last]) => [position(first) + 0.005, position(last) - 0.005]);
    bestPosition = position(best[best.length >> 1]);

    sliders.threshold.show(threshold);
    sliders.positives.show(positives);
    sliders.negatives.show(negatives);
    scores.show({
      threshold,
      counts,
      cheapest,
      marks: dots(madeUpScores(positives, negatives), threshold),
    });
    cells.show(counts);
    metrics.show(counts);
    summary.show(
      pricing.total(counts),
      pricing.total(sweep.at(bestPosition)),
      positionsInWords(sweep, best).map((span) => `at ${span}`),
      best.includes(sweep.indexAt(threshold)),
    );
    for (const curve of curves) curve.show({ pricing, threshold, cheapest });
  });
}

// Six lessons. Every result in them is computed from the simulator's own scores.
/** @import { Counts } from "./entries.js" */
/** @import { Setting, State } from "./simulator.js" */
/** @import { Store } from "./store.js" */
/** @import { Sweep } from "./sweep.js" */
import { madeUpScores, madeUpSweep, positionsInWords } from "./anchors.js";
import { countsInWords } from "./cells.js";
import { button, el } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { amount, percent } from "./figures.js";
import { cheapestStates } from "./goal.js";
import { asFraction, metric, whyUndefined } from "./metrics.js";
import { Pricing } from "./pricing.js";

/**
 * @typedef {object} Lesson
 * @property {string} title
 * @property {string[]} text
 * @property {Record<string, Setting>} tries
 * @property {string[]} about The metrics that it is about, or "cost".
 */

export const SWAPPED = { positives: 11, negatives: 9, threshold: 0.54 };
export const RARE = { positives: 1, negatives: 99 };
const BALANCED = madeUpSweep(10, 10);

/**
 * The controls may be far from a lesson, so the one that was last tried shows its own figures.
 * @param {Store<State>} store
 * @param {(setting: Setting) => void} apply
 */
export function lessons(store, apply) {
  const all = [twoErrors, rarePositives, wobble, harmonicMean, undefinedValues, costs];
  /** @type {(state: State) => void} */
  let showOutcome = () => {};
  const items = all.map((write, place) => {
    const { title, text, tries, about } = write();
    const outcome = el("p", { class: "outcome", role: "status" });
    const buttons = Object.entries(tries).map(([name, setting]) =>
      button(name, () => {
        for (const other of element.querySelectorAll(".outcome")) other.classList.add("past");
        outcome.classList.remove("past");
        showOutcome = (state) => outcome.replaceChildren(...outcomeOf(state, about));
        apply(setting);
      }),
    );
    return el(
      "article",
      { "data-lesson": place + 1 },
      el("h3", {}, `${place + 1}. ${title}`),
      ...text.map((paragraph) => el("p", {}, paragraph)),
      el("div", { class: "buttons" }, ...buttons),
      outcome,
    );
  });
  const element = el("section", { class: "card" }, el("h2", {}, "Six lessons"), ...items);
  store.watch((state) => showOutcome(state));
  return element;
}

/**
 * @param {State} state
 * @param {string[]} about
 */
function outcomeOf({ positives, negatives, threshold, costFp, costFn }, about) {
  const sweep = madeUpSweep(positives, negatives);
  const [counts, pricing] = [sweep.at(threshold), new Pricing(sweep, { fp: costFp, fn: costFn })];
  const figures = about.map((name) =>
    name === "cost"
      ? `Cost ${amount(pricing.total(counts))}`
      : `${ENTRIES[name].title} ${read(name, counts)}`,
  );
  return [
    el("b", {}, figures.join(", ")),
    el("br"),
    `At ${threshold.toFixed(2)}: ${countsInWords(counts)}`,
  ];
}

/**
 * A metric in whole percent.
 * @param {string} name
 * @param {Counts} counts
 */
export function read(name, counts) {
  return percent(metric(name, counts), 0);
}

/** @returns {Lesson} */
function twoErrors() {
  const [before, after] = [BALANCED.at(0.5), madeUpSweep(11, 9).at(0.54)];
  /** @param {(counts: Counts) => boolean} test */
  const positions = (test) => BALANCED.states.filter(({ counts }) => test(counts)).length;
  return {
    title: "The two errors differ",
    about: ["accuracy", "f1", "precision", "recall"],
    text: [
      `Trade ${before.fp} false alarms and ${before.fn} misses for ${after.fp} and ${after.fn}. ` +
        `Accuracy stays at ${read("accuracy", after)} and F1 at ${read("f1", after)}: neither can tell. ` +
        `Only precision (${read("precision", before)} to ${read("precision", after)}) and recall ` +
        `(${read("recall", before)} to ${read("recall", after)}) change places.`,
      `Nor can a threshold remove both. Of the slider's positions, ${positions((c) => !c.fn)} have no ` +
        `miss, ${positions((c) => !c.fp)} have no false alarm, and ${positions((c) => !c.fn && !c.fp)} are free of both.`,
    ],
    tries: { "Before the swap": {}, "After the swap": SWAPPED },
  };
}

/** @returns {Lesson} */
function rarePositives() {
  const rare = madeUpSweep(1, 99);
  const [mostAccurate, bestF1] = [bestBy("accuracy", rare), bestBy("f1", rare)];
  const idle = mostAccurate.filter((index) => !metric("flagged", rare.states[index].counts));
  const peak = rare.states[bestF1[0]];
  // At 0.50 the model beats the all-negative rule when it catches more than it falsely flags.
  const atHalf = Array.from({ length: 99 }, (_, i) => madeUpScores(i + 1, i + 1));
  const flagged = (/** @type {number[]} */ scores) => scores.filter((score) => score >= 0.5).length;
  const [caught, alarms] = [
    atHalf.map((s) => flagged(s.positives)),
    atHalf.map((s) => flagged(s.negatives)),
  ];
  const margins = caught.flatMap((tp) => alarms.map((fp) => Math.sign(tp - fp)));
  const mixes = (/** @type {number} */ sign) =>
    amount(margins.filter((margin) => margin === sign).length);
  return {
    title: "Accuracy misleads when positives are rare",
    about: ["accuracy", "recall", "f1"],
    text: [
      `With 1 positive in 100, flagging nothing is ${read("accuracy", rare.at(1))} accurate, with a recall of ` +
        `${read("recall", rare.at(1))}. At 1.00 the model is the all-negative rule, whatever the mix. ` +
        `Of the ${mostAccurate.length} most accurate positions, ${idle.length} flag nothing.`,
      `F1 peaks at ${asFraction("f1", peak.counts)}, or ${read("f1", peak.counts)}, only at ${positionsInWords(rare, bestF1)}, where accuracy is ` +
        `${read("accuracy", peak.counts)}. One step higher it is a true ${read("f1", rare.at(0.69))}.`,
      `Over the ${amount(margins.length)} mixes with both classes, a threshold of 0.50 beats the ` +
        `all-negative rule in ${mixes(1)}, ties in ${mixes(0)} and loses in ${mixes(-1)}.`,
    ],
    tries: {
      "Flag nothing": { ...RARE, threshold: 1 },
      "Best F1": { ...RARE, threshold: peak.reached },
      "One step higher": { ...RARE, threshold: 0.69 },
    },
  };
}

/** @returns {Lesson} */
function wobble() {
  const rising = [...BALANCED.states].reverse();
  const moves = rising.slice(1).map((to, i) => {
    const from = rising[i];
    return { from, to, change: metric("precision", to.counts) - metric("precision", from.counts) };
  });
  const times = (/** @type {number} */ sign) =>
    moves.filter(({ change }) => Math.sign(change) === sign).length;
  const { from, to } = moves.reduce((steepest, move) =>
    move.change < steepest.change ? move : steepest,
  );
  const distinct = new Set(rising.map(({ counts }) => `${counts.tp} ${counts.fp}`)).size;
  return {
    title: "Recall only falls; precision wobbles",
    about: ["precision", "recall"],
    text: [
      "A higher threshold can only lose positives, so recall never rises. Precision has no such rule: from " +
        `step to step it goes up ${times(1)} times, down ${times(-1)} times and stays ${times(0)} times.`,
      `Its steepest fall is from ${asFraction("precision", from.counts)} at ${from.reached} to ` +
        `${asFraction("precision", to.counts)} at ${to.reached}, where the case let go is a positive. ` +
        `The ${rising.length} positions give only ${distinct} different states.`,
    ],
    tries: {
      [`At ${from.reached}`]: { threshold: from.reached },
      [`At ${to.reached}`]: { threshold: to.reached },
    },
  };
}

/** @returns {Lesson} */
function harmonicMean() {
  const counts = madeUpSweep(50, 50).at(0.95);
  const mean = (metric("precision", counts) + metric("recall", counts)) / 2;
  return {
    title: "F1 is a harmonic mean",
    about: ["f1", "precision", "recall"],
    text: [
      `Flag only the surest case: precision is ${read("precision", counts)} and recall ${read("recall", counts)}. ` +
        `Their plain mean, ${percent(mean, 0)}, sounds passable. F1 stays near the weaker of the two, at ` +
        `${asFraction("f1", counts)}, or ${read("f1", counts)}.`,
    ],
    tries: { "Flag one case": { positives: 50, negatives: 50, threshold: 0.95 } },
  };
}

/** @returns {Lesson} */
function undefinedValues() {
  return {
    title: "Undefined is not zero",
    about: ["precision", "recall", "accuracy"],
    text: [
      `A share of nothing has no value. Precision reads ${read("precision", BALANCED.at(1))} when ` +
        `${whyUndefined("precision", BALANCED.at(1))}, recall when ` +
        `${whyUndefined("recall", madeUpSweep(0, 10).at(0.5))}, and every ratio when ` +
        `${whyUndefined("accuracy", madeUpSweep(0, 0).at(0.5))}. A 0% would claim that the model tried and failed.`,
    ],
    tries: {
      "Nothing flagged": { threshold: 1 },
      "No positives": { positives: 0 },
      "No cases": { positives: 0, negatives: 0 },
    },
  };
}

/** @returns {Lesson} */
function costs() {
  const [misses, alarms, equal] = [
    [1, 10],
    [10, 1],
    [1, 1],
  ].map(([fp, fn]) => new Pricing(BALANCED, { fp, fn }));
  const cheapest = BALANCED.states[cheapestStates(misses)[0]];
  const strict = BALANCED.states[Math.max(...cheapestStates(alarms))].reached;
  return {
    title: "Costs choose the threshold",
    about: ["cost", "accuracy"],
    text: [
      `Let a miss cost ten false alarms. Then 0.50 costs ${misses.total(BALANCED.at(0.5))}, while ` +
        `${positionsInWords(BALANCED, cheapestStates(misses))} cost ${misses.total(cheapest.counts)}. Accuracy sees no ` +
        `gain: ${read("accuracy", BALANCED.at(0.5))} against ${read("accuracy", cheapest.counts)}.`,
      `Reverse the costs, and the cheapest start at ${strict}. Only with equal costs are the cheapest ` +
        `positions the ${cheapestStates(equal).length} most accurate.`,
    ],
    tries: {
      "Dear misses": { costFn: 10, threshold: cheapest.reached },
      "Dear false alarms": { costFp: 10, threshold: strict },
      "Equal costs": {},
    },
  };
}

/**
 * The positions at which a metric is highest.
 * @param {string} name
 * @param {Sweep} sweep
 */
function bestBy(name, { states }) {
  const values = states.map(({ counts }) => metric(name, counts));
  const best = Math.max(...values.filter((value) => !Number.isNaN(value)));
  return [...values.keys()].filter((index) => values[index] === best);
}

// Drag the threshold on real scores.
/** @import { Extremes } from "./cases.js" */
/** @import { Axis } from "./distribution.js" */
/** @import { SweepData } from "./sweep.js" */
/** @import { Store } from "./store.js" */
import { bench } from "./bench.js";
import { bestOf } from "./best.js";
import { casesAt } from "./cases.js";
import { countsInWords, fourCells, isCell } from "./cells.js";
import { numberBox, slider } from "./controls.js";
import { bars, distribution } from "./distribution.js";
import { button, card, el, say } from "./dom.js";
import { amount, decimal, exact, percent } from "./figures.js";
import { goalForm } from "./goalform.js";
import { costBoxes, isCost, moneyInWords } from "./prices.js";
import { Pricing } from "./pricing.js";
import { COST, QUANTITIES } from "./quantities.js";
import { BASELINES, readouts } from "./readouts.js";
import { readRequirements, writeRequirements } from "./requirements.js";
import { createStore, derived } from "./store.js";
import { revive, Sweep } from "./sweep.js";
import { verdict } from "./verdict.js";

/**
 * @typedef {object} Settings
 * @property {string} positive
 * @property {string} negative
 * @property {number | string} threshold
 * @property {boolean} isOfReport Whether the report's own counts are those at `threshold`.
 * @property {{ fp: number, fn: number }} costs
 * @property {{ fp?: string, fn?: string }} costColumns
 * @property {{ share: number, percent: number }} prevalence 0 for that of the data.
 * @property {string} direction
 * @property {string} objective
 * @property {string} require
 * @property {boolean} holdsDecision Whether every tie of the report's own choice is embedded.
 * @property {Extremes} [extremes]
 * @property {number} [mostIds]
 * @property {number} distinct
 * @property {boolean} allTies
 * @property {Axis & { cut: boolean }} axis
 * @property {Parameters<typeof bars>[0]} histogram
 * @property {Record<string, number | null>} areas
 */

/** @typedef {ReturnType<typeof openingState>} State */

/** @type {(keyof State)[]} All that the best thresholds depend on. */
const GOAL = ["costFp", "costFn", "prevalence", "direction", "objective", "require"];
const METRICS = ["recall", "precision", "specificity", "f1", "accuracy", "mcc"];

/**
 * @param {HTMLElement} root
 * @param {SweepData & Settings} data
 * @param {string} [prefix] That of its keys in the fragment.
 */
export function start(root, data, prefix) {
  const sweep = Sweep.from(data);
  const { axis, extremes, mostIds = 0 } = data;
  const store = createStore(openingState(data), (state) => isValid(state, data), prefix);
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold });
  const bestNow = derived(store, GOAL, (state) => bestFor(state, sweep, data));
  /** A cost that played no part would be edited in vain, so it becomes the objective. */
  const towardsCost = () =>
    bestNow().usesCost ? {} : { objective: "cost", direction: "minimize" };
  /** @param {string} cell */
  const open = (cell) => store.set({ cell: cell === store.get().cell ? "" : cell });

  // A bare 1 or "yes" along an axis would not say what it is.
  const [positive, negative] = [data.positive, data.negative].map((name) =>
    data.positive.length + data.negative.length < 10 ? `Actually ${name}` : name,
  );
  const scores = distribution(axis, { positive, negative, title: "Score", sign: sweep.sign }, move);
  const threshold = slider("Threshold", axis, () => true, move);
  const summary = verdict(() => move(bestNow().threshold));
  const form = goalForm(store);
  const [origin, note] = [el("small"), el("p", { class: "quiet", role: "status" })];
  const cells = fourCells(positive, negative, { open: extremes && open });
  const metrics = readouts(METRICS, { beside: BASELINES });
  const boxes = [
    ...costBoxes(store, data.costColumns, towardsCost),
    ...prevalenceBox(store, sweep),
    button("Reset", store.reset),
  ];
  const controls = card(
    el("span", { class: "spread" }, "Drag the threshold", origin),
    scores.element,
    threshold.element,
    el("div", { class: "fields" }, ...boxes),
    form.element,
    summary.element,
    note,
  );
  const stage = bench({ controls, cells: cells.element, metrics: metrics.element }, axis, move);
  stage.rocNote.append(`area ${decimal(data.areas.roc_auc ?? NaN)}`);
  root.append(stage.element);

  store.watch((state) => {
    const best = bestNow();
    const { pricing, goal, ranges: cheapest } = best;
    const known = sweep.nearestKnown(state.threshold);
    const index = sweep.indexAt(known);
    const { counts } = sweep.states[index];

    const marks = bars(data.histogram, known, sweep.sign);
    scores.show({ threshold: known, counts, cheapest, marks });
    threshold.show(known, countsInWords(counts));
    cells.show(counts, best.usesCost ? moneyInWords(pricing.cells(counts)) : {});
    if (extremes) {
      const { cell } = state;
      cells.showCases(cell, isCell(cell) ? casesAt(extremes, mostIds, cell, sweep, known) : []);
    }
    metrics.show(pricing.restate(counts), !pricing.prevalence);
    form.show(goal.requirements, pricing, counts);
    const here = goal.objective.text(goal.objective.value(pricing, counts));
    summary.show({ ...best.words, here, isThere: best.includes(index) });
    stage.show({ pricing, threshold: known, cheapest });
    stage.precisionNote.textContent = pricing.prevalence
      ? `at ${exact(pricing.prevalence)}% prevalence`
      : `average precision ${decimal(data.areas.average_precision ?? NaN)}`;
    origin.textContent = originOf(data, known);
    say(note, caveats(data, best, state.threshold, known));
  });
}

/** @param {Settings} data */
function openingState({ threshold, costs, prevalence, direction, objective, require }) {
  return {
    threshold: revive(threshold),
    costFp: costs.fp,
    costFn: costs.fn,
    prevalence: prevalence.percent,
    direction,
    objective,
    require: writeRequirements(readRequirements(require)),
    cell: "",
  };
}

/**
 * @param {State} s
 * @param {Settings} data
 */
function isValid(s, { costColumns }) {
  return (
    ("fp" in costColumns ? s.costFp === 1 : isCost(s.costFp)) &&
    ("fn" in costColumns ? s.costFn === 1 : isCost(s.costFn)) &&
    s.prevalence >= 0 &&
    s.prevalence < 100 &&
    ["minimize", "maximize"].includes(s.direction) &&
    Object.hasOwn(QUANTITIES, s.objective)
  );
}

/**
 * @param {State} state
 * @param {Sweep} sweep
 * @param {SweepData & Settings} data
 */
function bestFor(state, sweep, data) {
  const opening = openingState(data);
  const share = state.prevalence === opening.prevalence ? data.prevalence.share : 0;
  const pricing = new Pricing(
    sweep,
    { fp: state.costFp, fn: state.costFn },
    state.prevalence,
    share,
  );
  const goal = {
    objective: QUANTITIES[state.objective],
    sign: state.direction === "maximize" ? 1 : -1,
    requirements: readRequirements(state.require),
  };
  const isOwn = data.holdsDecision && GOAL.every((key) => state[key] === opening[key]);
  return bestOf(pricing, goal, isOwn || !data.gaps.length);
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
  const back = button("As in the data", () => {
    store.set({ prevalence: 0 });
    box.element.focus();
  });
  store.watch(({ prevalence }) => {
    box.show(prevalence || (short ?? own));
    back.hidden = !prevalence;
  });
  return [box.element, back];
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
 * @param {ReturnType<typeof bestOf>} best
 * @param {number} asked The threshold that was asked for.
 * @param {number} shown
 */
function caveats({ axis, gaps, distinct, allTies }, { pricing, goal, isExact }, asked, shown) {
  const { sweep, prevalence } = pricing;
  const optimum = goal.objective === COST ? "lowest cost" : "best value";
  const own = sweep.positives / (sweep.positives + sweep.negatives);
  const notes = [
    "The bars show the actual classes, each scaled to its own tallest bar.",
    axis.cut && "The outer bars include the scores beyond the axis.",
    prevalence &&
      `Metrics and costs are restated for as many cases at ${exact(prevalence)}% prevalence. ` +
        `The counts are those of the data, at ${percent(own)}.`,
    gaps.length &&
      `This page holds ${amount(sweep.states.length)} of the ${amount(distinct + 1)} thresholds. ` +
        (isExact
          ? `Every count is exact, and so is the ${optimum}${allTies ? "" : ", though more may tie for it"}.`
          : "Every count is exact, but one that is left out may do better by this goal."),
    shown !== asked &&
      `${exact(asked)} is not among them, so it shows the nearest that is: ${exact(shown)}.`,
  ];
  return notes.filter(Boolean).join(" ");
}

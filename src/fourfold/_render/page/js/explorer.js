// Drag the threshold on real scores.
/** @import { Extremes } from "./cases.js" */
/** @import { PricedCounts } from "./entries.js" */
/** @import { Ends, Method } from "./intervals.js" */
/** @import { SlicesData } from "./slices.js" */
/** @import { Axis } from "./distribution.js" */
/** @import { SweepData } from "./sweep.js" */
/** @import { Store } from "./store.js" */
import { answerAt } from "./answer.js";
import { bench } from "./bench.js";
import { bestOf } from "./best.js";
import { casesAt } from "./cases.js";
import { countsInWords, fourCells, isCell } from "./cells.js";
import { commandBox } from "./command.js";
import { numberBox, slider } from "./controls.js";
import { bars, distribution } from "./distribution.js";
import { button, card, el, neverShrinking, say } from "./dom.js";
import { amount, decimal, exact, percent, roundEstimates, statedPercent } from "./figures.js";
import { goalForm } from "./goalform.js";
import { intervalOf } from "./intervals.js";
import { toldApart } from "./names.js";
import { costBoxes, isCost, moneyInWords } from "./prices.js";
import { Pricing } from "./pricing.js";
import { COST, QUANTITIES } from "./quantities.js";
import { BASELINES, readouts } from "./readouts.js";
import { readRequirements, writeRequirements } from "./requirements.js";
import { liveSlices } from "./slices.js";
import { staleMarks } from "./stale.js";
import { createStore, derived } from "./store.js";
import { revive, Sweep } from "./sweep.js";
import { verdict } from "./verdict.js";

/**
 * @typedef {object} Settings
 * @property {string} positive
 * @property {string} negative
 * @property {number | string} threshold
 * @property {boolean} isOfReport Whether the report's own counts are those at `threshold`.
 * @property {string} positiveCases What a sentence calls them.
 * @property {boolean} isPositiveLast
 * @property {string[]} metrics
 * @property {Method | null} intervals
 * @property {Record<string, Ends>} [ownIntervals] The report's, at its own settings.
 * @property {boolean} [areEstimates] Whether the counts come from a labelled sample.
 * @property {boolean} [isWidened] Whether those allow for the choice of the threshold.
 * @property {{ threshold: number | string, counts: PricedCounts }} [usual] The default threshold.
 * @property {number | string | null} [recommended] The report's own choice.
 * @property {(number | string)[]} [otherCutoffs] The thresholds that were given after the first.
 * @property {boolean} [isSaved] Whether the threshold was chosen on other cases, and is on trial.
 * @property {string | null} [command] What made the report, without what the controls set.
 * @property {SlicesData} [slices]
 * @property {boolean} hasCosts
 * @property {boolean} hasGoal
 * @property {{ fp: number, fn: number }} costs
 * @property {{ fp?: string, fn?: string }} costColumns
 * @property {{ share: number, percent: number }} prevalence 0 for that of the data.
 * @property {string} direction
 * @property {string} objective
 * @property {string} require
 * @property {boolean} holdsDecision Whether every tie of the report's own choice is embedded.
 * @property {boolean} [isBySaving] Whether the scores are the cases' expected savings.
 * @property {{ level: number, flagged: [number, number][] } | null} [guarantee]
 * @property {Extremes} [extremes]
 * @property {boolean} [isWeighted] Whether a row may stand for more or less than one case.
 * @property {number} distinct
 * @property {boolean} allTies
 * @property {Axis & { cut: boolean }} axis
 * @property {Parameters<typeof bars>[0]} histogram
 * @property {Record<string, number | null>} areas
 */

/** @typedef {ReturnType<typeof openingState>} State */

/** @type {(keyof State)[]} All that the best thresholds depend on. */
const GOAL = ["costFp", "costFn", "prevalence", "direction", "objective", "require"];
const TITLES = {
  recall: "Recall (sensitivity)",
  precision: "Precision (PPV)",
  npv: "NPV (negative predictive value)",
  lr_positive: "Likelihood ratio +",
  lr_negative: "Likelihood ratio −",
};

/**
 * @param {HTMLElement} root
 * @param {SweepData & Settings} data
 * @param {string} [prefix] That of its keys in the fragment.
 */
export function start(root, data, prefix) {
  if (data.areEstimates) roundEstimates();
  const sweep = Sweep.from(data);
  const { axis, extremes, isWeighted = false } = data;
  const opening = openingState(data);
  const store = createStore(opening, (state) => isValid(state, data), prefix);
  /** @param {number} threshold */
  const move = (threshold) => store.set({ threshold });
  const bestNow = derived(store, GOAL, (state) => bestFor(state, sweep, data));
  /** A cost that played no part would be edited in vain, so it becomes the objective. */
  const towardsCost = () =>
    bestNow().usesCost ? {} : { objective: "cost", direction: "minimize" };
  /** @param {string} cell */
  const open = (cell) => store.set({ cell: cell === store.get().cell ? "" : cell });

  // A bare 1 or "yes" along an axis would not say what it is.
  const [positive, negative] = toldApart([data.positive, data.negative]).map((name) =>
    data.positive.length + data.negative.length < 10 ? `Actually ${name}` : name,
  );
  const title = data.isBySaving ? "Expected saving" : "Score";
  const scores = distribution(axis, { positive, negative, title, sign: sweep.sign }, move);
  const perPercent = () => (axis.low >= 0 && axis.high <= 1 ? 0.01 : 0);
  const threshold = slider("Threshold", axis, { fault: () => "", perPercent }, move);
  const summary = verdict(() => move(bestNow().threshold));
  const form = goalForm(store);
  const [origin, note] = [el("small"), el("p", { class: "quiet", role: "status" })];
  const cells = fourCells(positive, negative, {
    isPositiveLast: data.isPositiveLast,
    open: extremes && open,
  });
  const metrics = readouts(data.metrics, { beside: BASELINES, titles: TITLES });
  const aboutIntervals = el("p", { class: "quiet" });
  const command = "command" in data ? commandBox(data) : undefined;
  const boxes = [
    ...costBoxes(store, data.costColumns, towardsCost, data.isBySaving),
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
    command?.element ?? "",
  );
  const howGood = el("div", { class: "with-intervals" }, metrics.element, aboutIntervals);
  const stage = bench({ controls, cells: cells.element, metrics: howGood }, axis, move);
  /** @param {string} name @param {string} key */
  const area = (name, key) =>
    data.isBySaving ? "by the expected saving" : `${name} ${decimal(data.areas[key] ?? NaN)}`;
  stage.rocNote.append(area("area", "roc_auc"));
  const [rule, rest] = [el("strong"), el("span")];
  const answer = el("p", { class: "answer", "data-figure": "answer" }, rule, rest);
  const top = prefix ? null : document.getElementById("answer");
  top?.replaceChildren(answer);
  neverShrinking(answer);
  root.append(top ? "" : answer, stage.element);
  const markStale = top && staleMarks();
  const showSlices = data.slices && liveSlices(data.slices, sweep);

  store.watch((state) => {
    const best = bestNow();
    const { pricing, goal, ranges: cheapest, broken } = best;
    const known = sweep.nearestKnown(state.threshold);
    const index = sweep.indexAt(known);
    const { counts } = sweep.states[index];
    const hasMoved = {
      threshold: known !== opening.threshold,
      prevalence: state.prevalence !== opening.prevalence,
      goal: GOAL.some((key) => key !== "prevalence" && state[key] !== opening[key]),
    };
    const hasGoal = data.hasGoal || hasMoved.goal;
    const isChoosing = data.isSaved ? hasMoved.goal : hasGoal;
    [rule.textContent, rest.textContent] = answerAt(data, best, known, isChoosing);
    command?.show(best, known, hasGoal);
    markStale?.(hasMoved);
    showSlices?.(known, hasMoved.threshold);

    const marks = bars(data.histogram, known, sweep.sign);
    scores.show({ threshold: known, counts, cheapest, broken, marks });
    threshold.show(known, countsInWords(counts));
    cells.show(counts, best.usesCost && best.hasCosts ? moneyInWords(pricing.cells(counts)) : {});
    if (extremes) {
      const { cell } = state;
      cells.showCases(cell, isCell(cell) ? casesAt(extremes, cell, sweep, known, isWeighted) : []);
    }
    const method = data.intervals;
    const own = Object.values(hasMoved).includes(true) ? undefined : data.ownIntervals;
    const endsOf = (/** @type {string} */ name) =>
      own?.[name] ?? (method ? intervalOf(name, counts, pricing, method) : undefined);
    metrics.show(pricing.restate(counts), !pricing.prevalence, method ? endsOf : undefined);
    say(aboutIntervals, method ? intervalsInWords(data, method, Boolean(own)) : "");
    form.show(goal.requirements, pricing, counts);
    const here = goal.objective.text(goal.objective.value(pricing, counts));
    summary.show({ ...best.words, here, isThere: best.includes(index) });
    stage.show({
      pricing,
      threshold: known,
      cheapest,
      broken,
      costTitle: best.hasCosts ? "Cost" : "Errors",
    });
    say(
      stage.precisionNote,
      pricing.prevalence
        ? `at ${exact(pricing.prevalence)}% prevalence`
        : area("average precision", "average_precision"),
    );
    say(origin, originOf(data, known));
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
function isValid(s, { costColumns, costs, isBySaving }) {
  return (
    ("fp" in costColumns || isBySaving ? s.costFp === costs.fp : isCost(s.costFp)) &&
    ("fn" in costColumns || isBySaving ? s.costFn === costs.fn : isCost(s.costFn)) &&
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
  const isCovered = state.require === opening.require && state.prevalence === opening.prevalence;
  const goal = {
    guaranteed: isCovered ? data.guarantee?.flagged : undefined,
    objective: QUANTITIES[state.objective],
    sign: state.direction === "maximize" ? 1 : -1,
    requirements: readRequirements(state.require),
  };
  const isOwn = data.holdsDecision && GOAL.every((key) => state[key] === opening[key]);
  const hasCosts =
    data.hasCosts || state.costFp !== opening.costFp || state.costFn !== opening.costFn;
  const best = bestOf(pricing, goal, isOwn || !data.gaps.length, hasCosts, data.isBySaving);
  // Among scores that were binned or left out, only the report can tell which decimal is the shortest.
  const own = isOwn ? revive(data.recommended ?? best.threshold) : best.threshold;
  return sweep.nearestKnown(own) === own ? { ...best, threshold: own } : best;
}

/**
 * @param {Store<State>} store
 * @param {Sweep} sweep
 */
function prevalenceBox(store, { positives, negatives }) {
  const own = (100 * positives) / (positives + negatives);
  const short = [3, 6, 17].map((digits) => Number(own.toPrecision(digits))).find((n) => n < 100);
  const box = numberBox(
    "Prevalence, %",
    {
      fault: (n) => (n > 0 && n < 100 ? "" : "Give a percentage above 0 and below 100"),
      perPercent: () => 1,
    },
    (prevalence) => store.set({ prevalence }),
  );
  box.element.hidden = !(positives && negatives);
  const back = button("As in the data", () => {
    store.set({ prevalence: 0 });
    box.element.querySelector("input")?.focus();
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

/** @type {(data: Settings, method: Method, isOwn: boolean) => string} */
function intervalsInWords({ isWidened, isOfReport }, { method, level }, isOwn) {
  const intervals = `With ${statedPercent(level)} intervals`;
  if (isOwn && isOfReport)
    return isWidened
      ? `${intervals}, which allow for choosing the threshold on these cases.`
      : `${intervals}.`;
  if (!method)
    return "With weights, groups, few labels or resampling, intervals need a report at these settings.";
  return `${intervals} where a formula gives them. They take the threshold as given; a report that chooses it gives wider ones.`;
}

/**
 * @param {SweepData & Settings} data
 * @param {ReturnType<typeof bestOf>} best
 * @param {number} asked The threshold that was asked for.
 * @param {number} shown
 */
function caveats(data, { pricing, goal, isExact, broken }, asked, shown) {
  const { axis, gaps, distinct, allTies, guarantee } = data;
  const { sweep, prevalence } = pricing;
  const optimum = goal.objective === COST ? "lowest cost" : "best value";
  const own = sweep.positives / (sweep.positives + sweep.negatives);
  const notes = [
    "The bars show the actual classes, each scaled to its own tallest bar.",
    broken.length &&
      `Grey thresholds ${goal.guaranteed ? "are not guaranteed" : "break a requirement"}.`,
    guarantee && !goal.guaranteed && "The guarantee does not cover these settings.",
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

// The answer in a few sentences, at whatever the controls are set to.
/** @import { Best } from "./best.js" */
/** @import { PricedCounts } from "./entries.js" */
/** @import { Settings } from "./explorer.js" */
/** @import { Requirement } from "./requirements.js" */
import { amount, exact, percent, statedPercent } from "./figures.js";
import { valueFor } from "./goalform.js";
import { metric } from "./metrics.js";
import { tidy } from "./pricing.js";
import { COST } from "./quantities.js";
import { isMet, OPERATORS } from "./requirements.js";
import { revive } from "./sweep.js";

const BOTH = new Intl.ListFormat("en-GB");

/**
 * What is flagged, and the rest of the answer.
 * @param {Settings} data
 * @param {Best} best
 * @param {number} threshold
 * @param {boolean} hasGoal Whether anyone has asked for a best threshold on these cases.
 */
export function answerAt(data, best, threshold, hasGoal) {
  const { sweep } = best.pricing;
  const index = sweep.indexAt(threshold);
  const { counts } = sweep.states[index];
  const canChoose = hasGoal && best.isFeasible;
  const isBest = canChoose && best.includes(index);
  const on = data.isBySaving ? "an expected saving of " : "";
  const rule = `${isBest ? "Flag" : "Flagging"} at ${on}${exact(threshold)} or ${sweep.sign > 0 ? "above" : "below"}`;
  const caught = catches(data, best, counts);
  let first = ` ${caught}.`;
  if (best.hasCosts && best.usesCost) {
    const gaps = savings(data, best, counts);
    const cost = `costs ${money(best.pricing.total(counts))}`;
    first = `${isBest ? `: ${gaps || `it ${cost}`}` : gaps ? ` is ${gaps}` : ` ${cost}`}. That ${caught}.`;
  } else if (isBest) first = `: that has ${aim(best)}. It ${caught}.`;
  const elsewhere = `For ${aim(best)}, flag at ${exact(best.threshold)}.`;
  const last = canChoose ? !isBest && elsewhere : hasGoal && best.words.warning;
  return [rule, [first, verdictOf(data, best, index), last].filter(Boolean).join(" ")];
}

/** @param {Best} best */
function aim({ goal: { objective, sign, requirements, guaranteed }, hasCosts }) {
  const extreme = `the ${sign > 0 ? "highest" : "lowest"} ${objective.inSentence}`;
  const words = objective === COST && !hasCosts && sign < 0 ? "the fewest errors" : extreme;
  return guaranteed ? `${words} guaranteed` : requirements.length ? `${words} allowed` : words;
}

/** @type {(data: Settings, best: Best, counts: PricedCounts) => string} */
function catches({ positiveCases }, { pricing }, counts) {
  const [recall, precision] = ["recall", "precision"].map((n) =>
    metric(n, pricing.restate(counts)),
  );
  const caught = Number.isNaN(recall)
    ? "has nothing to catch"
    : `catches ${percent(recall)} of ${positiveCases}`;
  const where = pricing.prevalence ? `at a prevalence of ${exact(pricing.prevalence)}%, ` : "";
  const right = `${where}${percent(precision)} of the flags are right`;
  return `${caught}, and ${Number.isNaN(precision) ? "flags nothing" : right}`;
}

/**
 * Net savings: against the usual threshold, and against the better of the two rules that need no model.
 * @type {(data: Settings, best: Best, counts: PricedCounts) => string}
 */
function savings({ usual, isBySaving }, { pricing, goal }, counts) {
  const { states, positives, negatives } = pricing.sweep;
  const all = states[states.length - 1].counts;
  const priced = all.priced && { tp: 0, fp: 0, fn: all.priced.tp, tn: all.priced.fp };
  const none = { tp: 0, fp: 0, fn: positives, tn: negatives, priced };
  /** @param {PricedCounts} c */
  const breaks = (c) => Number(!goal.requirements.every((r) => isMet(r, pricing, c)));
  const isNone = (breaks(none) - breaks(all) || pricing.total(none) - pricing.total(all)) <= 0;
  /** @type {[string, PricedCounts][]} */
  const others = [isNone ? ["flagging nothing", none] : ["flagging everything", all]];
  // Any other bare number would read as an amount of money.
  const on = isBySaving ? "a probability of " : usual?.threshold === 0.5 ? "" : "a threshold of ";
  if (usual) others.unshift([on + exact(revive(usual.threshold)), usual.counts]);
  const gaps = others.flatMap(([name, other]) => {
    const saved = tidy(pricing.total(other)) - tidy(pricing.total(counts));
    return saved
      ? [`${money(Math.abs(saved))} ${saved > 0 ? "cheaper" : "dearer"} than ${name}`]
      : [];
  });
  return gaps.join(", and ");
}

/** @type {(data: Settings, best: Best, index: number) => string} */
function verdictOf({ guarantee }, { pricing, goal, keeps }, index) {
  const { counts } = pricing.sweep.states[index];
  /** @param {Requirement[]} some */
  const rules = (some) =>
    BOTH.format(
      some.map((r) => `${r.quantity.inSentence} ${OPERATORS[r.operator].symbol} ${r.bound}`),
    );
  const unmet = goal.requirements.filter((r) => !isMet(r, pricing, counts));
  const found = unmet.map((r) => `${r.quantity.inSentence} is ${valueFor(r, pricing, counts)}`);
  if (unmet.length) return `It does not meet ${rules(unmet)}: ${BOTH.format(found)}.`;
  if (!goal.requirements.length) return "";
  if (!guarantee) return `It meets ${rules(goal.requirements)}.`;
  const isCovered = goal.guaranteed && keeps(index);
  const how = isCovered
    ? `on new data, with ${statedPercent(guarantee.level)} confidence`
    : "on these cases only";
  return `It meets ${rules(goal.requirements)} ${how}.`;
}

/** @param {number} cost A large one needs no cents. */
function money(cost) {
  return amount(cost >= 1000 ? Math.round(cost) : Number(cost.toPrecision(10)));
}

// The command, or the call, that gives the present view as a full report.
/** @import { Best } from "./best.js" */
/** @import { Settings } from "./explorer.js" */
import { button, el, say } from "./dom.js";
import { COST } from "./quantities.js";
import { revive } from "./sweep.js";

/** @typedef {[string, string | number | (string | number)[]]} Option */

/** @param {Settings} data */
export function commandBox(data) {
  const code = el("code", { "data-figure": "command" });
  const copy = button("Copy", () => {
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent ?? "").catch(() => {});
  });
  const summary = el("summary", {}, `The ${data.command ? "command" : "call"} for this view`);
  return {
    element: el("details", { class: "command" }, summary, el("p", {}, code, copy)),
    /** @type {(best: Best, threshold: number, hasGoal: boolean) => void} */
    show(best, threshold, hasGoal) {
      const options = optionsFor(data, best, threshold, hasGoal);
      say(
        code,
        data.command
          ? [data.command, ...options.flatMap(asFlags)].join(" ")
          : `ff.evaluate(..., ${options.map(asKeyword).join(", ")})`,
      );
    },
  };
}

/** @type {(data: Settings, best: Best, threshold: number, hasGoal: boolean) => Option[]} */
function optionsFor(data, best, threshold, hasGoal) {
  const { pricing, goal } = best;
  const { objective, requirements } = goal;
  /** @param {string} name */
  const typed = (name) =>
    name.replace(/^negative_class_(.*)/, (_, own) => `${own}[${data.negative}]`);
  // The library takes costs only as a part of the goal, and never makes them as high as it can.
  const canAsk = hasGoal && (best.usesCost || !data.isBySaving);
  const isOffered = canAsk && (objective !== COST || goal.sign < 0);
  const isChosen = isOffered && best.isExact && threshold === best.threshold;
  const isPriced = (canAsk && best.usesCost && best.hasCosts) || data.isBySaving;
  /** @type {Option[]} */
  const options = [];
  for (const cell of /** @type {const} */ (["fp", "fn"])) {
    // A cost that came as an array has no name to give.
    const price = data.costColumns[cell] ?? pricing.costs[cell];
    if (isPriced) options.push([`cost_${cell}`, price === "" ? "..." : price]);
  }
  if (canAsk && objective !== COST)
    options.push([goal.sign > 0 ? "maximize" : "minimize", typed(objective.name)]);
  if (canAsk && requirements.length)
    options.push([
      "require",
      requirements.map((r) => `${typed(r.quantity.name)}${r.operator}${r.bound}`),
    ]);
  if (pricing.prevalence)
    options.push(["prevalence", Number((pricing.prevalence / 100).toPrecision(15))]);
  if (isChosen && goal.guaranteed && data.guarantee)
    options.push(["guarantee", data.guarantee.level]);
  if (isChosen) return options;
  const others = data.otherCutoffs?.map(revive).filter((other) => other !== threshold) ?? [];
  return [...options, ["threshold", others.length ? [threshold, ...others] : threshold]];
}

/** @param {Option} option */
function asFlags([name, value]) {
  /** @param {string} word */
  const quoted = (word) => (/^[\w.+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return [value]
    .flat()
    .map(
      (each) => `--${name.replace("_", "-")} ${quoted(String(each).replace("Infinity", "inf"))}`,
    );
}

/** @param {Option} option */
function asKeyword([name, value]) {
  if (value === "...") return `${name}=...`;
  const written = [value]
    .flat()
    .map((each) => (Math.abs(+each) === Infinity ? `float("${each}")` : JSON.stringify(each)));
  return `${name}=${Array.isArray(value) ? `[${written}]` : written}`;
}

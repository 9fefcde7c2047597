// Live metrics, each with a bar, its fraction, and what no skill would score.
/** @import { Counts } from "./entries.js" */
import { el, say, set } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { asFraction, metric, shown, whyUndefined } from "./metrics.js";

/**
 * @typedef {object} Comparison
 * @property {string} words
 * @property {(counts: Counts) => number} value
 * @property {string} figure Its `data-figure`.
 */

/** @type {Record<string, Comparison>} */
export const BASELINES = {
  accuracy: {
    words: "by the commonest class",
    figure: "baseline_accuracy",
    value: (counts) => metric("baseline_accuracy", counts),
  },
  precision: {
    words: "by chance",
    figure: "chance_precision",
    value: (c) => metric("prevalence", c),
  },
  recall: { words: "by chance", figure: "chance_recall", value: (c) => metric("flag_rate", c) },
};

/**
 * @param {string[]} names
 * @param {object} [options]
 * @param {Record<string, Comparison>} [options.beside]
 * @param {(name: string) => number} [options.digits] The decimals of a percentage.
 * @param {boolean} [options.forClass]
 * @param {Record<string, string>} [options.titles] Those that differ from the metrics' own.
 */
export function readouts(names, options = {}) {
  const { beside = {}, digits = () => 1, forClass = false, titles = {} } = options;
  const rows = names.map((name) => {
    const { meaning, high } = ENTRIES[name];
    const title = titles[name] ?? ENTRIES[name].title;
    const value = el("strong", { "data-figure": name });
    const [fill, tick, detail] = [el("i"), el("b"), el("span", { "data-detail": name })];
    const other = el("span", { "data-figure": beside[name]?.figure });
    const comparison = el("span", {}, other, ` ${beside[name]?.words}`);
    const element = el(
      "div",
      { class: "readout", title: meaning },
      el("span", {}, title),
      value,
      el("span", { class: high === 1 ? "bar" : "bar none", "aria-hidden": "true" }, fill, tick),
      el("small", {}, detail, comparison),
    );
    return { name, element, value, fill, tick, detail, other, comparison };
  });

  /**
   * @param {Counts} counts
   * @param {boolean} [areCases] Whether the counts are real ones, whose fractions are worth showing.
   * @param {(name: string) => [number, number] | undefined} [intervalOf] Shown instead of those.
   */
  function show(counts, areCases = true, intervalOf = undefined) {
    for (const { name, value, fill, tick, detail, other, comparison } of rows) {
      const [own, theirs] = [metric(name, counts), beside[name]?.value(counts) ?? NaN];
      const fraction = areCases ? asFraction(name, counts) : "";
      say(value, shown(name, own, digits(name)));
      set(value, {
        title: !Number.isNaN(own) && `${fraction && `${fraction} = `}${own}`,
        "data-value": own,
      });
      const ends = intervalOf?.(name)?.map((end) => shown(name, end, digits(name)));
      const sum = fraction && !intervalOf ? `${fraction} = ${unrounded(own)}` : "";
      say(detail, whyUndefined(name, counts, forClass) || (ends?.join(" to ") ?? sum));
      fill.style.width = `${100 * Math.min(Math.max(own || 0, 0), 1)}%`;
      tick.style.left = `${100 * theirs}%`;
      tick.hidden = comparison.hidden = Number.isNaN(theirs);
      say(other, shown(name, theirs, digits(name)));
    }
  }
  return { element: el("div", { class: "readouts" }, ...rows.map((row) => row.element)), show };
}

/**
 * The first digits of a value, cut rather than rounded.
 * @param {number} value
 */
function unrounded(value) {
  return String(value).replace(/^(\d\.0*\d{4})\d+(e-\d+)?$/, "$1…$2");
}

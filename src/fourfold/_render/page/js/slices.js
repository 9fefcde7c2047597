// The slices at the present threshold, which take the place of the report's once that has moved.
/** @import { Sweep } from "./sweep.js" */
import { el, say } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { amount, decimal, exact } from "./figures.js";
import { metric } from "./metrics.js";

/**
 * @typedef {object} SlicesData
 * @property {number[] | null} states Those at which the counts are known, unless that is all.
 * @property {{ name: string, n: number, tp: number[], fp: number[] }[][]} tables
 */

const METRICS = ["prevalence", "flag_rate", "accuracy", "recall", "specificity", "precision"];

/**
 * @param {SlicesData} data
 * @param {Sweep} sweep
 * @returns {(threshold: number, hasMoved: boolean) => void}
 */
export function liveSlices({ states, tables }, sweep) {
  const size = states?.length ?? sweep.states.length;
  const each = [...document.querySelectorAll("[data-slices]")].map((section) =>
    liveTable(section, tables[Number(section.getAttribute("data-slices"))], size),
  );
  let shown = NaN;
  return (threshold, hasMoved) => {
    if (threshold === shown) return;
    shown = threshold;
    const index = sweep.indexAt(threshold);
    const place = states ? nearest(states, index) : index;
    const known = states && states[place] !== index && exact(sweep.thresholdFor(states[place]));
    const at = known ? `${known}, the nearest at which this page holds them` : exact(threshold);
    for (const show of each) show(hasMoved, place, at);
  };
}

/**
 * @param {Element} section
 * @param {SlicesData["tables"][0]} slices
 * @param {number} size
 * @returns {(hasMoved: boolean, place: number, at: string) => void}
 */
function liveTable(section, slices, size) {
  const own = [...section.children].slice(1);
  const rows = slices.map(({ name, n, tp, fp }) => {
    const cells = METRICS.map(() => el("td"));
    const head = el("th", { scope: "row", class: "words" }, name);
    const element = el("tr", {}, head, el("td", {}, amount(n)), ...cells);
    return { element, cells, tp: running(tp, size), fp: running(fp, size) };
  });
  const titles = ["Cases", ...METRICS.map((name) => ENTRIES[name].title)];
  const header = el("tr", {}, el("td"), ...titles.map((t) => el("th", { scope: "col" }, t)));
  const body = el("tbody", {}, ...rows.map((row) => row.element));
  const table = el("table", { class: "figures" }, el("thead", {}, header), body);
  const note = el("p", { class: "quiet" });
  const live = el(
    "div",
    { class: "live" },
    el("div", { class: "scroll", tabindex: 0 }, table),
    note,
  );
  section.append(live);
  return (hasMoved, place, at) => {
    for (const element of own) element.toggleAttribute("hidden", hasMoved);
    live.hidden = !hasMoved;
    if (!hasMoved) return;
    for (const { cells, tp, fp } of rows) {
      const [fn, tn] = [tp, fp].map((flags) => flags[size - 1] - flags[place]);
      const counts = { tp: tp[place], fp: fp[place], fn, tn };
      METRICS.forEach((name, column) => {
        say(cells[column], decimal(metric(name, counts)));
      });
    }
    say(
      note,
      `At ${at}, each at its own prevalence. Their order is still the report's, which alone tests them against noise.`,
    );
  };
}

/**
 * Running counts from pairs of a distance and a rise.
 * @param {number[]} steps
 * @param {number} size
 */
function running(steps, size) {
  const counts = new Float64Array(size);
  for (let i = 0, place = 0; i < steps.length; i += 2) {
    place += steps[i];
    counts[place] = steps[i + 1];
  }
  for (let place = 1; place < size; place++) counts[place] += counts[place - 1];
  return counts;
}

/** @type {(states: number[], index: number) => number} */
function nearest(states, index) {
  const distance = (/** @type {number} */ place) => Math.abs(states[place] - index);
  return states.reduce((best, _, place) => (distance(place) < distance(best) ? place : best), 0);
}

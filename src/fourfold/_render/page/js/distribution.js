// The two classes along the score axis, cut by a threshold that can be dragged.
/** @import { Counts } from "./entries.js" */

import { CELLS } from "./cells.js";
import { Chart } from "./chart.js";
import { set, svg } from "./dom.js";
import { amount, exact } from "./figures.js";

/** @typedef {{ low: number, high: number, step: number }} Axis */

/**
 * @typedef {object} Scene
 * @property {number} threshold
 * @property {Counts} counts
 * @property {[number, number][]} cheapest
 * @property {[number, number][]} [broken] The thresholds that break a requirement.
 * @property {(chart: Chart, middle: number) => SVGElement[]} marks The cases, positives on top.
 */

/**
 * The slider's position nearest to a value.
 * @param {Axis} axis
 * @param {number} value
 */
export function snapped({ step }, value) {
  return Number((Math.round(value / step) * step).toPrecision(15));
}

/**
 * @param {Axis} axis
 * @param {{ positive: string, negative: string, title: string, sign: number }} words
 * @param {(threshold: number) => void} move
 */
export function distribution(axis, { positive, negative, title, sign }, move) {
  /** @type {Scene | undefined} */
  let scene;
  const chart = new Chart("The scores of both classes. Drag to move the threshold.", draw);
  chart.margin.top = 30;
  const live = svg("g");
  set(chart.element, { class: "chart distribution" }).append(live);
  chart.onDrag((x) => move(snapped(axis, chart.valueAt(x))));

  function draw() {
    chart.drawAxes({ ...axis, title, label: exact }, { low: 0, high: 1, title: " " });
    const half = (chart.bottom - chart.top) / 2;
    for (const [place, name] of [positive, negative].entries()) {
      const transform = `translate(12 ${chart.top + half * (place + 0.5)}) rotate(-90)`;
      chart.base.append(svg("text", { class: "name middle", transform }, fitted(name, half)));
    }
    if (scene) show(scene);
  }

  /** @param {Scene} next */
  function show(next) {
    scene = next;
    const { left, right, top, bottom } = chart;
    const [x, middle] = [chart.x(scene.threshold), (top + bottom) / 2];
    const label = `${sign > 0 ? "≥" : "≤"} ${exact(scene.threshold)}`;
    const half = 9 + 3.7 * label.length;
    const centre = Math.min(Math.max(x, half), chart.width - half);
    /** @type {(flagged: keyof Counts, unflagged: keyof Counts, y: number) => SVGElement[]} */
    const tallies = (flagged, unflagged, y) => {
      const cells = sign > 0 ? [unflagged, flagged] : [flagged, unflagged];
      const [before, after] = cells.map(
        (cell) => `${CELLS[cell].word} ${amount(next.counts[cell])}`,
      );
      // One on each side of the line or, near an edge, both where there is room, with an arrow.
      const [first, second] = [before, after].map((words) => 6.8 * words.length + 28);
      const wanted = x < first + 10 ? x + first + 8 : x > chart.width - second ? x - second - 8 : x;
      const at = Math.max(Math.min(wanted, chart.width - second), first);
      const [back, on] = [at > x ? "← " : "", at < x ? " →" : ""];
      return [
        svg("text", { class: `tally end ${cells[0]}`, x: at - 9, y }, back + before),
        svg("text", { class: `tally ${cells[1]}`, x: at + 9, y }, after + on),
      ];
    };
    live.replaceChildren(
      chart.bands(scene.broken ?? [], "broken"),
      chart.bands(scene.cheapest),
      ...scene.marks(chart, middle),
      svg("line", { class: "axis", x1: left, x2: right, y1: middle, y2: middle }),
      svg("line", { class: "threshold", x1: x, x2: x, y1: top - 8, y2: bottom }),
      ...tallies("tp", "fn", top + 12),
      ...tallies("fp", "tn", bottom - 8),
      svg("rect", { class: "handle", x: centre - half, y: 1, width: 2 * half, height: 22, rx: 11 }),
      svg("text", { class: "on-handle middle", x: centre, y: 16.5 }, label),
    );
  }

  draw();
  return { element: chart.element, show };
}

/**
 * A name, cut short if it would not fit.
 * @param {string} name
 * @param {number} pixels
 */
function fitted(name, pixels) {
  const [letters, most] = [[...name], Math.floor(pixels / 7.5)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
}

/**
 * Marks for many cases: a histogram of each class, scaled to its own tallest bar.
 * @param {{ edges: number[], positives: number[], negatives: number[] }} histogram
 * @param {number} threshold
 * @param {number} sign
 * @returns {Scene["marks"]}
 */
export function bars({ edges, positives, negatives }, threshold, sign) {
  return (chart, middle) => {
    const [cut, room] = [chart.x(threshold), middle - chart.top - 24];
    /** @type {(cell: string, masses: number[], direction: number, isFlagged: boolean) => SVGElement} */
    const path = (cell, masses, direction, isFlagged) => {
      const tallest = Math.max(...masses);
      const clip = isFlagged === sign > 0 ? Math.max : Math.min;
      const d = masses.map((mass, bin) => {
        const from = clip(chart.x(edges[bin]) + 0.5, cut);
        const to = clip(chart.x(edges[bin + 1]) - 0.5, cut);
        const height = direction * Math.max((room * mass) / tallest, 1.5);
        return mass ? `M${from} ${middle}v${height}H${to}V${middle}Z` : "";
      });
      return svg("path", { class: `mark ${cell}`, d: d.join("") });
    };
    return [
      path("tp", positives, -1, true),
      path("fn", positives, -1, false),
      path("fp", negatives, 1, true),
      path("tn", negatives, 1, false),
    ];
  };
}

/**
 * Marks for few cases: one dot each, stacked where they would overlap. Errors are rings.
 * @param {{ positives: number[], negatives: number[] }} scores
 * @param {number} threshold
 * @returns {Scene["marks"]}
 */
export function dots({ positives, negatives }, threshold) {
  return (chart, middle) => {
    const crowd = Math.max(positives.length, negatives.length, 1);
    const r = Math.min(
      9,
      (chart.right - chart.left) / 45,
      Math.sqrt((4.5 * (chart.right - chart.left)) / crowd),
    );
    /** @type {(scores: number[], direction: number, cells: string[]) => SVGElement[]} */
    const stack = (scores, direction, [cleared, flagged]) => {
      /** @type {number[]} The last dot on each level. */
      const levels = [];
      return scores.map((score) => {
        const cx = chart.x(score);
        const free = levels.findIndex((last) => Math.abs(cx - last) > 2 * r + 1);
        const level = free < 0 ? levels.length : free;
        levels[level] = cx;
        const cy = middle + direction * (r + 5 + level * (2 * r + 2));
        return svg("circle", { class: `dot ${score >= threshold ? flagged : cleared}`, cx, cy, r });
      });
    };
    return [...stack(positives, -1, ["fn", "tp"]), ...stack(negatives, 1, ["tn", "fp"])];
  };
}

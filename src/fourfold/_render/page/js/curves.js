// ROC, precision-recall and cost curves. Each shows the current point, and a click moves it.
/** @import { Counts } from "./entries.js" */
/** @import { Axis } from "./distribution.js" */
/** @import { Pricing } from "./pricing.js" */
import { Chart } from "./chart.js";
import { snapped } from "./distribution.js";
import { el, say, set, svg } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { brief, exact, percent } from "./figures.js";
import { metric } from "./metrics.js";
import { outline } from "./outline.js";

/**
 * @typedef {object} View
 * @property {Pricing} pricing
 * @property {number} threshold
 * @property {[number, number][]} cheapest
 * @property {[number, number][]} [broken] The thresholds that break a requirement.
 * @property {string} [costTitle]
 */

/**
 * One metric against another.
 * @param {string} title
 * @param {[string, string]} names
 * @param {(threshold: number) => void} move
 */
export function metricCurve(title, [across, up], move) {
  /** @type {[number, number][]} */
  let points = [];
  /** @type {(pricing: Pricing, counts: Counts) => [number, number]} */
  const pointOf = (pricing, counts) => {
    const restated = pricing.restate(counts);
    return [metric(across, restated), metric(up, restated)];
  };
  /** @param {string} name */
  const scale = (name) => ({
    low: 0,
    high: 1,
    title: ENTRIES[name].title,
    label: (/** @type {number} */ share) => percent(share, 0),
  });

  const curve = curveFigure(
    title,
    ({ pricing, threshold }) => pointOf(pricing, pricing.sweep.at(threshold)),
    ({ pricing }) => [pricing.sweep, pricing.prevalence],
    (chart, { pricing }) => {
      const states = outline(pricing.sweep);
      points = states.map(({ counts }) => pointOf(pricing, counts));
      chart.drawAxes(scale(across), scale(up));
      if (up === "precision") {
        const chance = metric("prevalence", pricing.restate(states[0].counts));
        chart.addLine("chance", [
          [0, chance],
          [1, chance],
        ]);
        // Steps, since a straight line between two points promises a precision that none gives.
        chart.addLine(
          "main",
          points.flatMap((p, i) => [[points[i - 1]?.[0] ?? 0, p[1]], p]),
        );
      } else {
        chart.addLine("chance", [
          [0, 0],
          [1, 1],
        ]);
        chart.addLine("main", points);
      }
    },
  );
  curve.chart.onDrag((x, y) => {
    let [nearest, least] = [-1, Infinity];
    points.forEach((point, index) => {
      const distance = (curve.chart.x(point[0]) - x) ** 2 + (curve.chart.y(point[1]) - y) ** 2;
      if (distance < least) [nearest, least] = [index, distance];
    });
    const sweep = curve.view()?.pricing.sweep;
    if (sweep && nearest >= 0) {
      move(sweep.thresholdFor(sweep.states.indexOf(outline(sweep)[nearest])));
    }
  });
  return curve;
}

/**
 * The total cost and its two parts against the threshold, with the cheapest ranges shaded.
 * @param {Axis} axis
 * @param {(threshold: number) => void} move
 */
export function costCurve(axis, move) {
  const curve = curveFigure(
    "Cost",
    ({ pricing, threshold }) => [threshold, pricing.total(pricing.sweep.at(threshold))],
    ({ pricing, cheapest }) => [pricing, cheapest],
    (chart, { pricing, cheapest, broken = [], costTitle = "Cost" }) => {
      say(curve.title, costTitle);
      const states = outline(pricing.sweep);
      const dearest = states.reduce((most, { counts }) => Math.max(most, pricing.total(counts)), 0);
      chart.drawAxes(
        { ...axis, title: "Threshold", label: exact },
        { low: 0, high: dearest || 1, label: brief },
      );
      chart.base.append(chart.bands(broken, "broken"), chart.bands(cheapest));
      /** @type {(kind: string, cost: (counts: Counts) => number) => void} */
      const addSteps = (kind, cost) => {
        /** @type {[number, number][]} */
        const points = [];
        for (const { reached, until, counts } of states) {
          const height = cost(counts);
          points.push([reached, height], [until, height]);
        }
        chart.addLine(kind, points);
      };
      addSteps("fp", (counts) => pricing.ofAlarms(counts));
      addSteps("fn", (counts) => pricing.ofMisses(counts));
      addSteps("main", (counts) => pricing.total(counts));
    },
  );
  curve.note.append(
    el("span", { class: "key fn" }, "misses"),
    el("span", { class: "key fp" }, "false alarms"),
  );
  curve.chart.onDrag((x) => move(snapped(axis, curve.chart.valueAt(x))));
  return curve;
}

/**
 * @param {string} title
 * @param {(view: View) => [number, number]} currentPoint
 * @param {(view: View) => unknown[]} inputs The lines are drawn again only when these change.
 * @param {(chart: Chart, view: View) => void} drawLines
 */
function curveFigure(title, currentPoint, inputs, drawLines) {
  /** @type {View | undefined} */
  let view;
  /** @type {unknown[]} */
  let drawn = [];
  const chart = new Chart(`${title} curve. Click to choose a threshold.`, () => {
    drawn = [];
    if (view) show(view);
  });
  const [point, note] = [svg("circle", { class: "point", r: 5.5 }), el("small")];
  chart.element.append(point);

  /** @param {View} next */
  function show(next) {
    view = next;
    if (inputs(next).some((input, place) => input !== drawn[place])) drawLines(chart, next);
    drawn = inputs(next);
    const [across, up] = currentPoint(next);
    const [cx, cy] = [chart.x(across), chart.y(up)];
    set(point, Number.isNaN(cx + cy) ? { display: "none" } : { display: false, cx, cy });
  }
  const name = el("span", {}, title);
  const element = el("figure", { class: "card" }, el("figcaption", {}, name, note), chart.element);
  return { element, chart, title: name, note, show, view: () => view };
}

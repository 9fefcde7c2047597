// What the explorer and the simulator share: controls beside their results, and curves below.
/** @import { View } from "./curves.js" */
/** @import { Axis } from "./distribution.js" */
import { costCurve, metricCurve } from "./curves.js";
import { card, el } from "./dom.js";

/**
 * @param {{ controls: HTMLElement, cells: HTMLElement, metrics: HTMLElement }} parts
 * @param {Axis} axis
 * @param {(threshold: number) => void} move
 */
export function bench({ controls, cells, metrics }, axis, move) {
  const roc = metricCurve("ROC", ["fpr", "recall"], move);
  const precision = metricCurve("Precision and recall", ["recall", "precision"], move);
  const curves = [roc, precision, costCurve(axis, move)];
  const element = el(
    "div",
    {},
    el("div", { class: "bench" }, controls, card("What happens", cells), card("How good", metrics)),
    el("div", { class: "trio" }, ...curves.map((curve) => curve.element)),
  );
  /** @param {View} view */
  const show = (view) => {
    for (const curve of curves) curve.show(view);
  };
  return { element, show, rocNote: roc.note, precisionNote: precision.note };
}

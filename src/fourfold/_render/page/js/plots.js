// Charts that do not move, from points that Python worked out. Each goes above its table.
/** @import { Scale } from "./chart.js" */
import { Chart } from "./chart.js";
import { el, set, svg } from "./dom.js";
import { exact, percent } from "./figures.js";

const MOST_MARKS = 30;

/** @typedef {[number, number]} Point */

/**
 * @typedef {object} Plot
 * @property {string} name
 * @property {Scale & { isShare?: boolean }} across
 * @property {Scale & { isShare?: boolean }} up
 * @property {{ kind: string, name: string, points: Point[], band?: number[][] }[]} lines A band
 *   holds places, each with a low and a high end.
 * @property {[number, number, number][]} [dots] Each with its share of the cases.
 * @property {string} note
 */

/**
 * @param {HTMLElement} root Its last sections are those of the plots.
 * @param {Plot[]} plots
 */
export function start(root, plots) {
  [...root.children].slice(-plots.length).forEach((section, place) => {
    const [heading, ...rest] = section.children;
    // Its table says the same as its chart, and so is folded away.
    const tables = root.matches(".comparison *") ? [] : rest.filter((e) => e.matches(".scroll"));
    if (tables.length)
      section.append(el("details", {}, el("summary", {}, "Its figures"), ...tables));
    heading.after(...figure(plots[place]));
  });
}

/** @param {Plot} plot */
function figure({ name, across, up, lines, dots = [], note }) {
  const chart = new Chart(`${name}. A table on this page has its figures.`, draw);
  /** @param {Plot["up"]} scale */
  const labelled = (scale) => ({
    ...scale,
    label: (/** @type {number} */ tick) =>
      scale.isShare ? percent(tick).replace(".0%", "%") : exact(tick),
  });
  function draw() {
    chart.drawAxes(labelled(across), labelled(up));
    for (const { kind, band } of lines) if (band?.length) chart.addBand(kind, band);
    for (const { kind, points, band } of [...lines].reverse()) {
      for (const run of runsAbove(up.low, points)) chart.addLine(kind, run);
      for (const [x, y] of band && points.length <= MOST_MARKS ? points : [])
        chart.base.append(
          svg("circle", { class: `mark ${kind}`, cx: chart.x(x), cy: chart.y(y), r: 3 }),
        );
    }
    for (const [x, y, share] of dots) {
      const r = 3 + 8 * Math.sqrt(share);
      chart.base.append(svg("circle", { class: "bin", cx: chart.x(x), cy: chart.y(y), r }));
    }
  }
  draw();
  const keys = [...new Map(lines.map((line) => [line.kind, line.name]))].map(([kind, name]) =>
    el("span", { class: `key ${kind}` }, name),
  );
  if (dots.length) keys.unshift(el("span", { class: "key bin" }, "bins"));
  return [
    el("p", { class: "legend quiet", "aria-hidden": "true" }, ...keys),
    set(chart.element, { class: "chart still" }),
    el("p", { class: "quiet" }, note),
  ];
}

/**
 * The stretches of a line that are in sight. The rest would be drawn along the axis.
 * @param {number} floor
 * @param {Point[]} points
 */
function runsAbove(floor, points) {
  /** @type {Point[][]} */
  const runs = [[]];
  points.forEach(([x, y], place) => {
    const [lastX, lastY] = points[place - 1] ?? [x, y];
    if (y < floor !== lastY < floor) {
      if (lastY < floor) runs.push([]);
      runs.at(-1)?.push([lastX + ((x - lastX) * (floor - lastY)) / (y - lastY), floor]);
    }
    if (y >= floor) runs.at(-1)?.push([x, y]);
  });
  return runs;
}

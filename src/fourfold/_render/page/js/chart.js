// A frame with axes, drawn at its real size so that its text stays crisp on any screen.
import { set, svg } from "./dom.js";
import { onSidewaysDrag } from "./dragging.js";

/**
 * @typedef {object} Scale
 * @property {number} low
 * @property {number} high
 * @property {string} [title]
 * @property {(value: number) => string} [label] Without it, the axis has no ticks.
 * @property {[number, string][]} [names] The only places that may have a tick, with their names.
 */

export class Chart {
  /**
   * @param {string} name What a screen reader calls it.
   * @param {() => void} redraw Called when its size, which the styles set, changes.
   */
  constructor(name, redraw) {
    this.height = 240;
    this.width = 320;
    this.margin = { top: 10, right: 14, bottom: 40, left: 44 };
    /** @type {Scale} */
    this.across = { low: 0, high: 1 };
    /** @type {Scale} */
    this.up = { low: 0, high: 1 };
    /** What is drawn again only when the data or the size changes. */
    this.base = svg("g");
    this.element = svg("svg", { class: "chart", role: "img", "aria-label": name }, this.base);
    const measure = () => {
      const { width, height } = this.element.getBoundingClientRect();
      if (!width) return;
      [this.width, this.height] = [width, height];
      redraw();
    };
    new ResizeObserver(measure).observe(this.element);
    addEventListener("relayout", measure);
  }

  get left() {
    return this.margin.left;
  }

  get right() {
    return this.width - this.margin.right;
  }

  get top() {
    return this.margin.top;
  }

  get bottom() {
    return this.height - this.margin.bottom;
  }

  /** @param {number} value */
  x(value) {
    return this.left + shareOf(this.across, value) * (this.right - this.left);
  }

  /** @param {number} value */
  y(value) {
    return this.bottom - shareOf(this.up, value) * (this.bottom - this.top);
  }

  /** @param {number} x */
  valueAt(x) {
    const share = Math.min(Math.max((x - this.left) / (this.right - this.left), 0), 1);
    return this.across.low * (1 - share) + this.across.high * share;
  }

  /**
   * Start over with just the axes.
   * @param {Scale} across
   * @param {Scale} up
   */
  drawAxes(across, up) {
    [this.across, this.up] = [across, up];
    const heights = up.label ? ticks(up, 4) : [];
    const widest = Math.max(0, ...heights.map((tick) => up.label?.(tick).length ?? 0));
    this.margin.left = 14 + 6.5 * widest + (up.title ? 14 : 0);
    set(this.element, { viewBox: `0 0 ${this.width} ${this.height}` });
    const { left, right, top, bottom } = this;
    const named = new Map(across.names);
    const nameOf = (/** @type {number} */ tick) => named.get(tick) ?? across.label?.(tick) ?? "";
    const longest = Math.max(0, ...ticks(across, named.size || 10).map((t) => nameOf(t).length));
    const room = Math.max(52, 7 * longest + 20);
    this.base.replaceChildren(
      ...heights.flatMap((tick) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: this.y(tick), y2: this.y(tick) }),
        svg("text", { class: "end", x: left - 6, y: this.y(tick) + 4 }, up.label?.(tick) ?? ""),
      ]),
      ...ticks(across, (right - left) / room).flatMap((tick) => [
        svg("line", {
          class: "axis",
          x1: this.x(tick),
          x2: this.x(tick),
          y1: bottom,
          y2: bottom + 4,
        }),
        svg("text", { class: "middle", x: this.x(tick), y: bottom + 17 }, nameOf(tick)),
      ]),
      svg("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
      svg("text", { class: "middle", x: (left + right) / 2, y: bottom + 35 }, across.title ?? ""),
      svg(
        "text",
        { class: "middle", transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` },
        up.title ?? "",
      ),
    );
  }

  /**
   * Add a line through points, leaving out undefined ones and those too close to see.
   * @param {string} kind Its CSS class.
   * @param {[number, number][]} points
   */
  addLine(kind, points) {
    let [d, lastX, lastY] = ["", -9, -9];
    points.forEach(([across, up], place) => {
      const [x, y] = [this.x(across), this.y(up)];
      const isClose = Math.abs(x - lastX) + Math.abs(y - lastY) < 0.5 && place < points.length - 1;
      if (Number.isNaN(x + y) || isClose) return;
      d += `${d ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`;
      [lastX, lastY] = [x, y];
    });
    this.base.append(svg("path", { class: `line ${kind}`, d }));
  }

  /**
   * Shade the area between two lines.
   * @param {string} kind Its CSS class.
   * @param {number[][]} rows Each a place, with the low and the high end there.
   */
  addBand(kind, rows) {
    const corners = [...rows, ...rows.map(([x, , high]) => [x, high]).reverse()];
    const points = corners.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`);
    this.base.append(svg("polygon", { class: `interval ${kind}`, points: points.join(" ") }));
  }

  /**
   * Shade ranges of the horizontal axis, and mark them on it so that the narrowest shows.
   * @param {[number, number][]} ranges
   * @param {string} [kind] "band" for the best thresholds, "broken" for those that are ruled out.
   */
  bands(ranges, kind = "band") {
    /** @type {[number, number][]} Ranges that are less than a pixel apart become one. */
    const spans = [];
    for (const [one, other] of ranges) {
      const [from, to] = [this.x(Math.min(one, other)), this.x(Math.max(one, other))];
      const last = spans.at(-1);
      if (last && from >= last[0] && from < last[1] + 1) last[1] = Math.max(to, last[1]);
      else spans.push([from, to]);
    }
    /** @type {(kind: string, top: number, bottom: number) => SVGElement} */
    const layer = (kind, top, bottom) => {
      const d = spans.map(([from, to]) => {
        const pad = kind.startsWith("band") ? Math.max(0, 9 - (to - from)) / 2 : 0;
        return `M${from - pad} ${top}H${to + pad}V${bottom}H${from - pad}Z`;
      });
      return svg("path", { class: kind, d: d.join("") });
    };
    const { top, bottom } = this;
    return svg("g", {}, layer(kind, top, bottom), layer(`${kind} solid`, bottom - 1, bottom + 4));
  }

  /**
   * Follow a click or a drag.
   * @param {(x: number, y: number) => void} move
   */
  onDrag(move) {
    /** @param {PointerEvent} event */
    const report = (event) => {
      const { left, top } = this.element.getBoundingClientRect();
      move(event.clientX - left, event.clientY - top);
    };
    onSidewaysDrag(this.element, report);
  }
}

/**
 * @param {Scale} scale
 * @param {number} value
 */
function shareOf({ low, high }, value) {
  return Math.min(Math.max((value / 2 - low / 2) / (high / 2 - low / 2), 0), 1);
}

/**
 * Round values along a scale.
 * @param {Scale} scale
 * @param {number} wanted About how many steps.
 */
function ticks({ low, high, names }, wanted) {
  const rough = (high - low) / Math.max(wanted, 1);
  if (names) {
    let last = -Infinity;
    return names.flatMap(([place]) => {
      if (place - last < rough) return [];
      last = place;
      return [place];
    });
  }
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 2.5, 5].find((digit) => digit * power >= rough) ?? 10) * power;
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count || 0 }, (_, i) => Number(((first + i) * step).toPrecision(14)));
}

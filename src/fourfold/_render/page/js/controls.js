// Sliders, number boxes and switches. Each reports a change, and can be told what to show.
/** @import { Rule } from "./numberbox.js" */
import { button, el, set } from "./dom.js";
import { onSidewaysDrag } from "./dragging.js";
import { numberInput } from "./numberbox.js";

const THUMB = 16;

/**
 * @template Value
 * @typedef {{ element: HTMLElement, show: (value: Value, effect?: string) => void }} Control
 */

/**
 * A slider with a box beside it for typing the same value.
 * @param {string} name
 * @param {{ low: number, high: number, step: number }} range
 * @param {Rule} rule Which typed values are allowed.
 * @param {(value: number) => void} change
 * @returns {Control<number>}
 */
export function slider(name, { low, high, step }, rule, change) {
  const input = el("input", { type: "range", min: low, max: high, step, "aria-label": name });
  input.addEventListener("input", () => change(input.valueAsNumber));
  // A browser moves a slider as soon as a finger lands on it, so on a touch screen this takes over.
  const track = el("span", { class: "track" }, input);
  const cover = track.appendChild(el("span"));
  onSidewaysDrag(cover, ({ clientX }) => {
    const { left, width } = input.getBoundingClientRect();
    input.valueAsNumber = low + ((high - low) * (clientX - left - THUMB / 2)) / (width - THUMB);
    change(input.valueAsNumber);
  });
  const box = numberInput(`${name} as a number`, { ...rule, step }, change);
  return {
    element: el("div", { class: "slider" }, el("span", {}, name), track, box.element),
    show(value, effect) {
      input.value = String(Math.min(Math.max(value, low), high));
      set(input, { "aria-valuetext": effect ? `${value}: ${effect}` : String(value) });
      box.show(value);
    },
  };
}

/**
 * @param {string} name
 * @param {Rule} rule
 * @param {(value: number) => void} change
 * @returns {Control<number>}
 */
export function numberBox(name, rule, change) {
  const { element, show } = numberInput(name, rule, change);
  return { element: el("label", { class: "field" }, el("span", {}, name), element), show };
}

/**
 * A list from which one is chosen.
 * @param {string} label
 * @param {{ name: string, title: string, group?: string }[]} choices
 * @param {(name: string) => void} change
 * @returns {Control<string>}
 */
export function menu(label, choices, change) {
  const element = el("select", { "aria-label": label });
  for (const group of new Set(choices.map((choice) => choice.group))) {
    const parent = group ? element.appendChild(el("optgroup", { label: group })) : element;
    for (const choice of choices)
      if (choice.group === group) parent.append(el("option", { value: choice.name }, choice.title));
  }
  element.addEventListener("change", () => change(element.value));
  return {
    element,
    show(name) {
      if (element.value !== name) element.value = name;
    },
  };
}

/**
 * Buttons of which one is pressed.
 * @param {string} name
 * @param {Record<string, string>} choices Their labels, by value.
 * @param {(value: string) => void} change
 * @returns {Control<string>}
 */
export function switcher(name, choices, change) {
  const buttons = Object.entries(choices).map(([value, label]) =>
    button(label, () => change(value), { value }),
  );
  return {
    element: el("div", { class: "switcher", role: "group", "aria-label": name }, ...buttons),
    show(value) {
      for (const each of buttons) set(each, { "aria-pressed": String(each.value === value) });
    },
  };
}

// Sliders, number boxes and switches. Each reports a change, and can be told what to show.
import { button, el, set } from "./dom.js";

/**
 * @template Value
 * @typedef {{ element: HTMLElement, show: (value: Value, effect?: string) => void }} Control
 */

/**
 * A slider with a box beside it for typing the same value.
 * @param {string} name
 * @param {{ low: number, high: number, step: number }} range
 * @param {(value: number) => boolean} accepts Which typed values are allowed.
 * @param {(value: number) => void} change
 * @returns {Control<number>}
 */
export function slider(name, { low, high, step }, accepts, change) {
  const input = el("input", { type: "range", min: low, max: high, step, "aria-label": name });
  input.addEventListener("input", () => change(input.valueAsNumber));
  const box = numberInput({ "aria-label": `${name} as a number`, step }, accepts, change);
  return {
    element: el("div", { class: "slider" }, el("span", {}, name), input, box.element),
    show(value, effect) {
      input.value = String(Math.min(Math.max(value, low), high));
      set(input, { "aria-valuetext": effect ? `${value}: ${effect}` : String(value) });
      box.show(value);
    },
  };
}

/**
 * @param {string} name
 * @param {(value: number) => boolean} accepts
 * @param {(value: number) => void} change
 * @returns {Control<number>}
 */
export function numberBox(name, accepts, change) {
  const { element, show } = numberInput({ step: "any" }, accepts, change);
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

/**
 * @param {Record<string, string | number>} attributes
 * @param {(value: number) => boolean} accepts
 * @param {(value: number) => void} change
 * @returns {Control<number>}
 */
export function numberInput(attributes, accepts, change) {
  const input = el("input", { type: "number", ...attributes });
  let current = 0;
  let typing = false;
  function refresh() {
    input.value = Number.isFinite(current) ? String(current) : "";
    set(input, { "aria-invalid": false, placeholder: current > 0 ? "∞" : current < 0 && "-∞" });
  }
  input.addEventListener("input", () => {
    const isValid = Number.isFinite(input.valueAsNumber) && accepts(input.valueAsNumber);
    set(input, { "aria-invalid": !isValid && "true" });
    typing = true; // rewriting "0.50" as "0.5" under the cursor would make it impossible to type
    if (isValid) change(input.valueAsNumber);
    typing = false;
  });
  input.addEventListener("change", refresh);
  return {
    element: input,
    show(value) {
      current = value;
      if (!typing) refresh();
    },
  };
}

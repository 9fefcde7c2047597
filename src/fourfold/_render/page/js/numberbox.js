// A box for a number. It says what is wrong with an entry, and never keeps a part of one.
import { el, say, set } from "./dom.js";
import { exact } from "./figures.js";

/**
 * @typedef {object} Rule
 * @property {(value: number) => string} fault What to give instead of a value, or "" if it is fine.
 * @property {() => number} [perPercent] What 1% is worth, if a percentage makes sense.
 * @property {number} [step] How far an arrow key moves it.
 */

/**
 * The number in a text, or why there is none.
 * @param {string} text
 * @param {number} perPercent
 * @returns {number | string}
 */
function readNumber(text, perPercent) {
  const isPercent = text.trim().endsWith("%");
  let digits = text.replace(/[\s%]/g, "").replace("−", "-");
  if (isPercent && !perPercent) return "Give a number, not a percentage";
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(digits))
    return `Write ${digits.replace(",", "")} or ${digits.replace(",", ".")}, as the comma could mean either`;
  const isGrouped = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits);
  digits = isGrouped ? digits.replaceAll(",", "") : digits.replace(",", ".");
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits) || !Number.isFinite(Number(digits)))
    return "Give a number";
  // Through its digits, so that 7% is 0.07 and not 0.07000000000000001.
  return isPercent ? Number((Number(digits) * perPercent).toPrecision(15)) : Number(digits);
}

/**
 * It applies each valid entry at once. An invalid one brings back the value from before the typing.
 * @param {string} name
 * @param {Rule} rule
 * @param {(value: number) => void} change
 */
export function numberInput(name, { fault, perPercent = () => 0, step = 0 }, change) {
  const attributes = { inputmode: "decimal", role: "spinbutton", autocomplete: "off" };
  const input = el("input", { type: "text", "aria-label": name, ...attributes });
  const message = el("span", { class: "fault", role: "alert" });
  let [current, before, isTyping] = [0, 0, false];

  /** @param {string} words */
  function complain(words) {
    set(input, { "aria-invalid": Boolean(words) && "true" });
    say(message, words && `${words}. It is still ${exact(before)}.`);
  }
  function refresh() {
    input.value = exact(current);
    before = current;
  }
  input.addEventListener("input", () => {
    const value = readNumber(input.value, perPercent());
    const words = typeof value === "string" ? value : fault(value);
    complain(words);
    isTyping = true; // rewriting "0.50" as "0.5" under the cursor would make it impossible to type
    if (!words || current !== before) change(words ? before : Number(value));
    isTyping = false;
  });
  input.addEventListener("change", () => input.ariaInvalid || refresh());
  input.addEventListener("keydown", ({ key }) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[key] ?? 0;
    const size = step || 10 ** Math.floor(Math.log10(Math.abs(current) || 10) - 1);
    const next = Number((current + steps * size).toPrecision(15));
    if (key === "Escape" || (steps && !fault(next))) change(next);
  });
  return {
    element: el("span", { class: "number" }, input, message),
    /** @param {number} value */
    show(value) {
      current = value;
      set(input, { "aria-valuenow": Number.isFinite(value) && value });
      if (isTyping) return;
      refresh();
      complain("");
    },
  };
}

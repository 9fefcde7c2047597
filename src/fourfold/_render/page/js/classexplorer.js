// The threshold explorer of one class against the rest.
/** @import { Settings } from "./explorer.js" */
/** @import { SweepData } from "./sweep.js" */
import { el } from "./dom.js";
import { start } from "./explorer.js";

/**
 * @typedef {object} ClassSweeps
 * @property {string[]} labels
 * @property {(SweepData | string)[]} [sweeps] Each class's, or why it has none.
 * @property {Settings} settings What they all open at.
 */

/**
 * A function from a class to its explorer, which is made when first asked for and then kept.
 * @param {ClassSweeps} data
 */
export function classExplorers({ labels, sweeps = [], settings }) {
  /** @type {Map<number, HTMLElement>} */
  const made = new Map();
  /** @param {number} row */
  function make(row) {
    const sweep = sweeps[row];
    const about = el("small", {}, "against the rest, by its own score alone");
    const heading = el(
      "h2",
      { class: "part" },
      el("bdi", {}, labels[row]),
      " at any threshold ",
      about,
    );
    const element = el("section", { class: "explorer" }, heading);
    if (typeof sweep === "string")
      element.append(el("p", { class: "card" }, `This class has no threshold explorer: ${sweep}.`));
    else start(element, { ...settings, ...sweep }, `${row}.`);
    made.set(row, element);
    return element;
  }
  return (/** @type {number} */ row) => (row in sweeps ? (made.get(row) ?? make(row)) : "");
}

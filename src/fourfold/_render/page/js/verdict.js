// The objective here and at its best, with the way there.
import { button, el, say, set } from "./dom.js";
import { plural } from "./figures.js";

const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });

/**
 * @typedef {object} Verdict
 * @property {string} here The objective at the present threshold.
 * @property {string} best
 * @property {string[]} spans The best ranges, in words.
 * @property {boolean} isThere
 * @property {string} [title] The objective's.
 * @property {string} [word] What the best is called.
 * @property {string} [among] What it is the best of.
 * @property {string} [warning]
 */

/**
 * @param {() => void} goToBest
 * @param {number} [mostListed]
 */
export function verdict(goToBest, mostListed = 6) {
  const [value, optimum] = ["here", "best"].map((name) => el("strong", { "data-figure": name }));
  const [name, key] = [el("span"), el("span", { class: "key band" })];
  const ranges = el("span", { "data-figure": "ranges" });
  const alert = el("p", { class: "error", "aria-live": "polite" });
  const go = button("", () => go.ariaDisabled === "true" || goToBest(), { class: "primary" });
  const line = el("p", {}, key, optimum, ", ", ranges);
  return {
    element: el("div", { class: "verdict" }, el("p", {}, name, value), go, alert, line),
    /** @param {Verdict} verdict */
    show({ here, best, spans, isThere, title = "Cost", word = "cheapest", among = "", warning }) {
      const listed = spans.slice(0, mostListed);
      if (spans.length > mostListed)
        listed.push(`in ${plural(spans.length - mostListed, "more range")}`);
      say(name, `${title} here: `);
      say(value, here);
      say(key, `${word[0].toUpperCase()}${word.slice(1)}${among}: `);
      say(optimum, best);
      say(ranges, EITHER.format(listed));
      say(alert, warning ?? "");
      line.hidden = go.hidden = !spans.length;
      // Not `disabled`, which would take the focus away from whoever has just pressed it.
      set(go, { "aria-disabled": String(isThere) });
      say(go, `${isThere ? "This is" : "Go to"} the ${word}`);
    },
  };
}

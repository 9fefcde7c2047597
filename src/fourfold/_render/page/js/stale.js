// Mark the parts of the report that no longer agree with the controls.
import { el } from "./dom.js";

/**
 * A function to call with whether each control has left the report's own setting.
 * @returns {(hasMoved: Record<string, boolean>) => void}
 */
export function staleMarks() {
  const parts = [...document.querySelectorAll("[data-at]")].map((part) => {
    const mark = el(
      "small",
      { class: "as-reported", hidden: true },
      "At the report's own settings",
    );
    (part.querySelector("h2") ?? part).append(mark);
    return { part, mark, controls: part.getAttribute("data-at")?.split(" ") ?? [] };
  });
  return (hasMoved) => {
    for (const { part, mark, controls } of parts)
      mark.hidden = !part.classList.toggle(
        "stale",
        controls.some((name) => hasMoved[name]),
      );
  };
}

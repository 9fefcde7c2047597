// Shows one pair of models at a time, of those that the page has a section for.
import { el } from "./dom.js";

/** @param {HTMLElement} root It has a section for each pair. */
export function start(root) {
  const sections = [...root.querySelectorAll("section")];
  if (sections.length < 2) return;
  const titles = sections.map((section) => section.querySelector("h2")?.textContent ?? "");
  const menu = el("select", { name: "pair" }, ...titles.map((title) => el("option", {}, title)));
  function show() {
    sections.forEach((section, place) => {
      section.hidden = place !== menu.selectedIndex;
    });
  }
  menu.addEventListener("change", show);
  root.prepend(el("label", { class: "chooser" }, "What changes", menu));
  show();
}

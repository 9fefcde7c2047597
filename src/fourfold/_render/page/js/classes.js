// Where a classifier fails, class by class.
/** @import { ClassSweeps } from "./classexplorer.js" */
/** @import { MatrixData } from "./matrix.js" */
import { casesOfCell } from "./cases.js";
import { classExplorers } from "./classexplorer.js";
import { classTable, sortsOf } from "./classtable.js";
import { classCard, confusions } from "./confusions.js";
import { switcher } from "./controls.js";
import { button, card, el } from "./dom.js";
import { roundEstimates } from "./figures.js";
import { reveal } from "./frame.js";
import { heatOverview, heatTable, LARGEST_TABLE } from "./heatmap.js";
import { Matrix } from "./matrix.js";
import { createStore } from "./store.js";

const VALUES = { counts: "Counts", rows: "Row shares", columns: "Column shares" };
const WAYS = { one: "One way", both: "Both ways together" };
const MOST_LABELS = 500;

/**
 * @param {HTMLElement} root Its first child holds the report's summary.
 * @param {MatrixData & ClassSweeps} data
 */
export function start(root, data) {
  if (data.areEstimates) roundEstimates();
  const matrix = new Matrix(data);
  const store = createStore(
    {
      values: "rows",
      muted: 0,
      chosen: data.positive ?? -1,
      sort: "f1",
      search: "",
      shown: matrix.isMultilabel ? MOST_LABELS : 12,
      ways: "one",
      cell: "",
    },
    (s) =>
      Object.hasOwn(VALUES, s.values) &&
      Object.hasOwn(WAYS, s.ways) &&
      sortsOf(matrix).includes(s.sort) &&
      s.shown > 0 &&
      (s.chosen === -1 || s.chosen in data.labels),
  );
  const showChosen = () => (data.sweeps ? reveal(explorer) : reveal(detail, "nearest"));
  /** Where the chosen class was picked, for the focus to go back to. */
  let origin = "";
  /** @param {number} chosen */
  const choose = (chosen) => {
    origin = document.activeElement?.getAttribute("data-key") ?? "";
    store.set({ chosen, cell: "" });
    showChosen();
  };
  /** @param {string | null | undefined} key */
  const keyed = (key) =>
    /** @type {HTMLElement | null} */ (root.querySelector(`[data-key="${key}"]`));
  const close = () => {
    const { chosen } = store.get();
    store.set({ chosen: -1, cell: "" });
    (keyed(origin) ?? keyed(`table ${chosen}`) ?? search).focus();
  };
  /** @param {string} cell */
  const open = (cell) => {
    store.set({ cell: cell === store.get().cell ? "" : cell });
    if (cases.firstChild) reveal(cases, "nearest");
  };
  /** @type {(place: string) => (index: number) => HTMLElement} */
  const linksIn = (place) => (index) => {
    const name = matrix.name(index);
    if (index === matrix.size) return el("span", {}, name);
    const shown = place === "heat" ? matrix.shortLabels[index] : name;
    return button(el("bdi", {}, shown), () => choose(index), {
      class: "link",
      title: name,
      "aria-label": name,
      "data-key": `${place} ${index}`,
    });
  };

  const values = switcher("Show", VALUES, (choice) => store.set({ values: choice }));
  const mute = el("input", { type: "checkbox" });
  mute.addEventListener("change", () => store.set({ muted: Number(mute.checked) }));
  const search = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${matrix.isMultilabel ? "labels" : "classes"}`,
  });
  search.addEventListener("input", () => store.set({ search: search.value }));
  const [heat, overview, detail, table, cases] = ["", "", "whole", "", "cases"].map((kind) =>
    el("div", { class: kind }),
  );
  const [explorer, explorerOf] = [el("div", { class: "whole" }), classExplorers(data)];
  const options = el(
    "div",
    { class: "fields" },
    values.element,
    el("label", {}, mute, " Mute the diagonal"),
  );
  const ways = switcher("Confusions", WAYS, (choice) => store.set({ ways: choice }));
  const ranked = el("div");
  if (matrix.size > LARGEST_TABLE && !matrix.isMultilabel) {
    const title = el(
      "span",
      { class: "spread" },
      "All classes",
      el("small", {}, "Click to choose one"),
    );
    root.firstElementChild?.append(card(title, overview));
  }
  const hint = el("small", {}, `Click one for its own ${data.sweeps ? "threshold" : "figures"}`);
  const heading = el("span", { class: "spread" }, matrix.isMultilabel ? "Labels" : "Classes", hint);
  const list = card(heading, search, table);
  if (matrix.isMultilabel) root.append(list, explorer, detail);
  else {
    const lists = [list, card("Commonest confusions", ways.element, ranked)];
    const both = el("div", { class: "pair whole" }, ...lists);
    root.append(card("Confusion matrix", options, heat, cases), explorer, detail, both);
  }

  let drawn = "";
  store.watch((state) => {
    const focused = document.activeElement?.getAttribute("data-key");
    const look = { ...state, muted: Boolean(state.muted) };
    values.show(state.values);
    mute.checked = look.muted;
    search.value = state.search;
    table.replaceChildren(...classTable(matrix, state, store.set, linksIn("table")));
    ways.show(state.ways);
    const wanted = String([state.values, state.muted, state.chosen, state.cell, state.ways]);
    if (wanted !== drawn) {
      const errors = state.ways === "both" ? matrix.mutualErrors() : matrix.errors;
      ranked.replaceChildren(confusions(matrix, errors, linksIn("ranked")));
      const scrolled = heat.firstElementChild?.scrollLeft ?? 0;
      if (heat.isConnected) heat.replaceChildren(...heatTable(matrix, look, linksIn("heat"), open));
      heat.firstElementChild?.scrollTo(scrolled, 0);
      cases.replaceChildren(...(matrix.ids ? casesOfCell(matrix, state.cell) : []));
      if (overview.isConnected) overview.replaceChildren(heatOverview(matrix, look, choose));
      detail.hidden = state.chosen < 0;
      detail.replaceChildren(
        detail.hidden
          ? ""
          : classCard(matrix, state, linksIn("own"), close, open, Boolean(data.sweeps)),
      );
    }
    drawn = wanted;
    const own = explorerOf(state.chosen);
    if (own !== explorer.firstChild) explorer.replaceChildren(own);
    // Redrawing replaced the button that had the focus; give it to its successor.
    keyed(focused)?.focus({ preventScroll: true });
  });
  // A link to a class opens at it. Its charts learn their size in the first frame.
  const followLink = () => location.hash.match(/chosen=\d/) && requestAnimationFrame(showChosen);
  addEventListener("hashchange", followLink);
  followLink();
}

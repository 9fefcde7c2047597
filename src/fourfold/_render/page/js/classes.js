// Where a classifier fails, class by class.
/** @import { ClassSweeps } from "./classexplorer.js" */
/** @import { MatrixData } from "./matrix.js" */
import { casesOfCell } from "./cases.js";
import { classExplorers } from "./classexplorer.js";
import { classTable, sortsOf } from "./classtable.js";
import { classCard, confusions } from "./confusions.js";
import { switcher } from "./controls.js";
import { button, card, el } from "./dom.js";
import { heatOverview, heatTable, LARGEST_TABLE } from "./heatmap.js";
import { Matrix } from "./matrix.js";
import { createStore } from "./store.js";

const VALUES = { counts: "Counts", rows: "Row shares", columns: "Column shares" };

/**
 * @param {HTMLElement} root Its first child holds the report's summary.
 * @param {MatrixData & ClassSweeps} data
 */
export function start(root, data) {
  const matrix = new Matrix(data);
  const store = createStore(
    {
      values: "rows",
      muted: 0,
      chosen: data.positive ?? -1,
      sort: "f1",
      search: "",
      shown: 12,
      cell: "",
    },
    (s) =>
      Object.hasOwn(VALUES, s.values) &&
      sortsOf(matrix).includes(s.sort) &&
      s.shown > 0 &&
      (s.chosen === -1 || s.chosen in data.labels),
  );
  /** @param {number} chosen */
  const choose = (chosen) => {
    store.set({ chosen });
    if (data.sweeps) explorer.scrollIntoView();
    else detail.scrollIntoView({ block: "nearest" });
  };
  /** @param {string} cell */
  const open = (cell) => {
    store.set({ cell: cell === store.get().cell ? "" : cell });
    if (cases.firstChild) cases.scrollIntoView({ block: "nearest" });
  };
  /** @type {(place: string) => (index: number) => HTMLElement} */
  const linksIn = (place) => (index) => {
    const name = matrix.name(index);
    if (index === matrix.size) return el("span", {}, name);
    return button(name, () => choose(index), {
      class: "link",
      title: name,
      "data-key": `${place} ${index}`,
    });
  };

  const values = switcher("Show", VALUES, (choice) => store.set({ values: choice }));
  const mute = el("input", { type: "checkbox" });
  mute.addEventListener("change", () => store.set({ muted: Number(mute.checked) }));
  const search = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search classes",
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
  const ranked = confusions(matrix, matrix.errors, linksIn("ranked"));
  if (matrix.size > LARGEST_TABLE) {
    const title = el(
      "span",
      { class: "spread" },
      "All classes",
      el("small", {}, "Click to choose one"),
    );
    root.firstElementChild?.append(card(title, overview));
  }
  const lists = [card("Classes", search, table), card("Commonest confusions", ranked)];
  root.append(
    card("Confusion matrix", options, heat, cases),
    explorer,
    detail,
    el("div", { class: "pair whole" }, ...lists),
  );

  let drawn = "";
  store.watch((state) => {
    const focused = document.activeElement?.getAttribute("data-key");
    const look = { ...state, muted: Boolean(state.muted) };
    values.show(state.values);
    mute.checked = look.muted;
    search.value = state.search;
    table.replaceChildren(...classTable(matrix, state, store.set, linksIn("table")));
    const wanted = String([state.values, state.muted, state.chosen, state.cell]);
    if (wanted !== drawn) {
      const close = () => store.set({ chosen: -1 });
      const scrolled = heat.firstElementChild?.scrollLeft ?? 0;
      heat.replaceChildren(...heatTable(matrix, look, linksIn("heat"), open));
      heat.firstElementChild?.scrollTo(scrolled, 0);
      cases.replaceChildren(...(matrix.ids ? casesOfCell(matrix, state.cell) : []));
      if (overview.isConnected) overview.replaceChildren(heatOverview(matrix, look, choose));
      detail.hidden = state.chosen < 0;
      detail.replaceChildren(
        detail.hidden ? "" : classCard(matrix, state, linksIn("own"), close, open),
      );
    }
    drawn = wanted;
    const own = explorerOf(state.chosen);
    if (own !== explorer.firstChild) explorer.replaceChildren(own);
    // Redrawing replaced the button that had the focus; give it to its successor.
    /** @type {HTMLElement | null} */ (root.querySelector(`[data-key="${focused}"]`))?.focus({
      preventScroll: true,
    });
  });
}

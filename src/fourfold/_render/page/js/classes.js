// Where a classifier fails, class by class.
/** @import { Cell, MatrixData } from "./matrix.js" */
import { fourCells } from "./cells.js";
import { classTable, SORTS } from "./classtable.js";
import { switcher } from "./controls.js";
import { button, card, el } from "./dom.js";
import { amount, percent } from "./figures.js";
import { heatOverview, heatTable, LARGEST_TABLE } from "./heatmap.js";
import { Matrix } from "./matrix.js";
import { readouts } from "./readouts.js";
import { createStore } from "./store.js";

const VALUES = { counts: "Counts", rows: "Row shares", columns: "Column shares" };
const MOST_CONFUSIONS = 12;

/**
 * @param {HTMLElement} root
 * @param {MatrixData} data
 */
export function start(root, data) {
  const matrix = new Matrix(data);
  const store = createStore(
    { values: "rows", muted: 0, chosen: data.positive ?? -1, sort: "f1", search: "", shown: 12 },
    (s) =>
      Object.hasOwn(VALUES, s.values) &&
      SORTS.includes(s.sort) &&
      s.shown > 0 &&
      (s.chosen === -1 || s.chosen in data.labels),
  );
  /** @param {number} chosen */
  const choose = (chosen) => {
    store.set({ chosen });
    detail.scrollIntoView({ block: "nearest" });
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
  const [heat, overview, detail, table] = [el("div"), el("div"), el("div"), el("div")];
  const options = el(
    "div",
    { class: "fields" },
    values.element,
    el("label", {}, mute, " Mute the diagonal"),
  );
  const ranked = confusions(matrix, matrix.errors, linksIn("ranked"));
  root.append(
    card("Confusion matrix", options, el("div", { class: "maps" }, heat, overview)),
    detail,
    el(
      "div",
      { class: "pair" },
      card("Classes", search, table),
      card("Commonest confusions", ranked),
    ),
  );

  store.watch((state) => {
    const focused = document.activeElement?.getAttribute("data-key");
    const look = { ...state, muted: Boolean(state.muted) };
    values.show(state.values);
    mute.checked = look.muted;
    search.value = state.search;
    heat.replaceChildren(...heatTable(matrix, look, linksIn("heat")));
    if (matrix.size > LARGEST_TABLE) {
      const caption = el("p", { class: "quiet" }, "All classes. Click to choose one.");
      overview.replaceChildren(heatOverview(matrix, look, choose), caption);
    }
    table.replaceChildren(...classTable(matrix, state, store.set, linksIn("table")));
    const close = () => store.set({ chosen: -1 });
    detail.replaceChildren(
      state.chosen < 0 ? "" : classCard(matrix, state.chosen, linksIn("own"), close),
    );
    // Redrawing replaced the button that had the focus; give it to its successor.
    /** @type {HTMLElement | null} */ (root.querySelector(`[data-key="${focused}"]`))?.focus({
      preventScroll: true,
    });
  });
}

/**
 * One class against the rest, and what it is confused with.
 * @param {Matrix} matrix
 * @param {number} chosen
 * @param {(index: number) => HTMLElement} link
 * @param {() => void} close
 */
function classCard(matrix, chosen, link, close) {
  const name = matrix.name(chosen);
  const cells = fourCells(name, "Other", "Predicted as it", "Predicted otherwise");
  const metrics = readouts(["precision", "recall", "specificity", "f1"], { forClass: true });
  cells.show(matrix.byClass[chosen]);
  metrics.show(matrix.byClass[chosen]);
  /** @type {(title: string, test: (cell: Cell) => boolean) => HTMLElement} */
  const list = (title, test) =>
    el("div", {}, el("h3", {}, title), confusions(matrix, matrix.errors.filter(test), link));
  return card(
    el("span", { class: "spread" }, `${name} against the rest`, button("Close", close)),
    el(
      "div",
      { class: "pair" },
      cells.element,
      metrics.element,
      list("Its misses", ({ row }) => row === chosen),
      list("Its false alarms", ({ column }) => column === chosen),
    ),
  );
}

/**
 * @param {Matrix} matrix
 * @param {Cell[]} errors The commonest first.
 * @param {(index: number) => HTMLElement} link
 */
function confusions(matrix, errors, link) {
  if (!errors.length) return el("p", { class: "quiet" }, "None.");
  const titles = ["True", "Predicted", "Cases", "Of the true class"];
  const headers = titles.map((title, i) =>
    el("th", { scope: "col", class: i < 2 && "words" }, title),
  );
  const rows = errors
    .slice(0, MOST_CONFUSIONS)
    .map(({ row, column, count }) =>
      el(
        "tr",
        {},
        ...[row, column].map((index) => el("td", { class: "words" }, link(index))),
        el("td", { class: "error" }, amount(count)),
        el("td", {}, percent(count / matrix.actual(row))),
      ),
    );
  const table = el(
    "table",
    { class: "confusions" },
    el("thead", {}, el("tr", {}, ...headers)),
    el("tbody", {}, ...rows),
  );
  const more = errors.length - rows.length;
  const note = more ? el("p", { class: "quiet" }, `And ${amount(more)} more, none commoner.`) : "";
  return el("div", { class: "scroll", tabindex: 0 }, table, note);
}

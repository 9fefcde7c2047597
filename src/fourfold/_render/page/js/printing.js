// Lay the page out as on paper just before printing, so that charts are drawn at their size there.

for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    document.documentElement.classList.toggle("printing", type === "beforeprint");
    dispatchEvent(new Event("relayout"));
  });
}

// A table that is wider than its card says so, since a number that is cut looks like another.

let isPending = false;

function markCutTables() {
  isPending = false;
  for (const box of document.querySelectorAll(".scroll")) {
    box.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("cut", box.scrollWidth > box.scrollLeft + box.clientWidth + 1);
  }
}

function soon() {
  if (!isPending) requestAnimationFrame(markCutTables);
  isPending = true;
}

new ResizeObserver(soon).observe(document.body);
new MutationObserver(soon).observe(document.body, {
  childList: true,
  characterData: true,
  subtree: true,
});
for (const type of ["scroll", "toggle", "change"]) addEventListener(type, soon, { capture: true });

const names = new Intl.Collator(undefined, { numeric: true });

function compare(one, other) {
  if ("value" in one.dataset) return one.dataset.value - other.dataset.value;
  return names.compare(one.textContent, other.textContent);
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const column = heading.cellIndex;
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
  });
}

// Paper cannot be clicked, so the methods are opened for printing.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const method of closed) method.open = true;
  addEventListener("afterprint", () => closed.forEach((method) => (method.open = false)), { once: true });
});

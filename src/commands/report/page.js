"use strict";
// A click on a heading sorts by that column, and another turns the order around. Figures start with the largest.
const collator = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const isNumber = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : isNumber;
    const keyOf = (cell) => (isNumber ? Number(cell.dataset.number) : cell.textContent);
    const compare = isNumber ? (a, b) => a - b : collator.compare;
    const rows = Array.from(body.rows, (row) => [keyOf(row.cells[heading.cellIndex]), row]);
    rows.sort(([a], [b]) => (descends ? compare(b, a) : compare(a, b)));
    body.replaceChildren();
    for (const [, row] of rows) body.append(row);
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  });
}

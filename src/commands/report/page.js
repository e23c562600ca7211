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

// The filter keeps the rows that have every word typed. It says so if a list is cut, since a row may be among the rest.
const search = document.querySelector("search");
const filter = search.querySelector("input");
const listings = Array.from(document.querySelectorAll(".listing"), (listing) => {
  const textOf = (row) => Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
  return [listing, Array.from(listing.querySelector("tbody").rows, (row) => [row, textOf(row)])];
});
search.hidden = false;
filter.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  let found = 0;
  for (const [listing, rows] of listings) {
    for (const [row, text] of rows) row.hidden = !words.every((word) => text.includes(word));
    const shown = rows.filter(([row]) => !row.hidden).length;
    listing.querySelector(".table").hidden = shown === 0;
    listing.querySelector(".count").textContent = words.length ? `${shown} of ${rows.length} rows match.` : "";
    found += shown;
  }
  for (const other of document.querySelectorAll(".charts, .scrolls")) other.hidden = words.length > 0;
  const cut = document.querySelector(".cut") ? " Some lists are cut, and say how to get the rest." : "";
  const rows = found === 1 ? "1 row matches" : `${found} rows match`;
  search.querySelector("output").textContent = words.length ? `${rows}. The totals are not filtered.${cut}` : "";
});

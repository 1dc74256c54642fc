// Sorting, bold and scrolling, for any table on the page.
const value = (cell) => Number(cell.dataset.value);
const column = (heading) => [...heading.closest("table").tBodies[0].rows].map((row) => row.cells[heading.cellIndex]);

// The order that puts the best number on top, or text from A to Z.
function bestFirst(heading) {
  const cell = column(heading).find((each) => each.dataset.value);
  return !cell || "lower" in cell.dataset ? "ascending" : "descending";
}

// Cells with no number go last, either way.
function sort(heading, order) {
  const way = order === "ascending" ? 1 : -1;
  const text = (cell) => cell.lastChild?.textContent.trim() ?? "";
  const cells = column(heading).sort((a, b) => {
    if (a.dataset.value && b.dataset.value) return way * (value(a) - value(b));
    if (a.dataset.value || b.dataset.value) return a.dataset.value ? -1 : 1;
    return way * text(a).localeCompare(text(b), "en", { numeric: true });
  });
  heading.closest("table").tBodies[0].append(...cells.map((cell) => cell.parentElement));
  for (const other of heading.parentElement.cells) other.ariaSort = other === heading ? order : null;
}

// Among the methods on show, the best is bold, and so is any that reads the same.
function embolden(table) {
  const contests = new Map();
  for (const cell of table.querySelectorAll("[data-contends]")) {
    const place = table.matches(".turned") ? cell.parentElement.rowIndex : cell.cellIndex;
    if (cell.checkVisibility()) contests.set(place, [...(contests.get(place) ?? []), cell]);
  }
  const merit = (cell) => ("lower" in cell.dataset ? -value(cell) : value(cell));
  const mean = (cell) => cell.textContent.split(" ")[0];
  for (const cells of contests.values()) {
    const best = cells.reduce((a, b) => (merit(b) > merit(a) ? b : a));
    for (const cell of cells) cell.classList.toggle("best", mean(cell) === mean(best));
  }
}

function hintAtScrolling() {
  const boxes = [...document.querySelectorAll(".scroll")];
  const fitting = boxes.map((box) => box.scrollWidth <= box.offsetWidth);
  boxes.forEach((box, place) => { box.previousElementSibling.hidden = fitting[place]; });
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const row = (head, texts) => element("tr", element("th", head), ...texts.map((text) => element("td", text)));

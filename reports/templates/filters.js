"use strict";

/**
 * Whether an item has a result of this kind in this column. An empty filter lets all through.
 * @param {HTMLElement} item
 * @param {string} kind
 * @param {string} column
 * @returns {boolean}
 */
function hasResult(item, kind, column) {
  const results = item.dataset.kind ? [item] : [...item.querySelectorAll("td")];
  return results.some(({ dataset }) => {
    const columns = (dataset.columns ?? dataset.column ?? column).split(" ");
    return (kind ? dataset.kind === kind : dataset.kind !== "none") && (!column || columns.includes(column));
  });
}

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const [text, kind, column] = ["text", "kind", "column"].map((name) => form.elements[name].value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  for (const section of document.querySelectorAll("section:has(.item)")) {
    const items = [...section.querySelectorAll(".item")];
    for (const item of items) {
      const content = words.length ? item.textContent.toLowerCase() : "";
      item.hidden = !hasResult(item, kind, column) || !words.every((word) => content.includes(word));
    }
    const shown = items.filter((item) => !item.hidden).length;
    section.querySelector("output").value = shown < items.length ? `${shown} of ${items.length}` : `${shown}`;
  }
  for (const cell of document.querySelectorAll("[data-column]")) {
    cell.hidden = column !== "" && cell.dataset.column !== column;
  }
}

const filters = document.querySelector("form");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", () => applyFilters(filters));
  filters.addEventListener("submit", (event) => event.preventDefault());
  // A link may lead to a finding that the filters hide.
  document.addEventListener("click", ({ target }) => {
    if (target.hash && document.getElementById(target.hash.slice(1))?.hidden) {
      filters.reset();
      applyFilters(filters);
    }
  });
  applyFilters(filters);
}

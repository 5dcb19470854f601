"use strict";

const FILTER_NAMES = ["text", "kind", "column"];

/**
 * Whether an element is about this column. One that names no column is about all, and an empty filter lets all through.
 * @param {HTMLElement} element
 * @param {string} column
 */
function isInColumn({ dataset }, column) {
  return !column || (dataset.columns ?? column).split(" ").includes(column);
}

/**
 * Whether an item has a result of this kind in this column.
 * @param {HTMLElement} item
 * @param {string} kind
 * @param {string} column
 */
function hasResult(item, kind, column) {
  const results = item.dataset.kind ? [item] : [...item.querySelectorAll("[data-kind]")];
  const isOfKind = ({ dataset }) => (kind ? dataset.kind === kind : dataset.kind !== "none");
  return results.some((result) => isOfKind(result) && isInColumn(result, column));
}

/** @param {HTMLFormElement} form */
function valuesOf(form) {
  return Object.fromEntries(FILTER_NAMES.map((name) => [name, form.elements[name].value]));
}

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const { text, kind, column } = valuesOf(form);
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
  for (const part of document.querySelectorAll("#requirements [data-columns], #coverage [data-columns]")) {
    part.hidden = !isInColumn(part, column);
  }
  document.documentElement.classList.toggle("one-column", column !== "");
}

/**
 * Keeps the filters in the current entry of the browser's history, for when Back or a reload returns to it.
 * @param {HTMLFormElement} form
 */
function rememberFilters(form) {
  history.replaceState(valuesOf(form), "");
}

/**
 * Shows what the address names, even if the filters hide it or its conversation is closed.
 * @param {HTMLFormElement} form
 */
function revealTarget(form) {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.closest("[hidden]")) {
    form.reset();
    applyFilters(form);
  }
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView();
}

/**
 * Takes the filters from an entry of the history that was visited before. A new entry keeps those that are set.
 * @param {HTMLFormElement} form
 */
function enterHistoryEntry(form) {
  const remembered = history.state;
  for (const name of remembered ? FILTER_NAMES : []) {
    form.elements[name].value = remembered[name];
  }
  applyFilters(form);
  if (!remembered) {
    revealTarget(form);
    rememberFilters(form);
  }
}

const filters = document.querySelector("form");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", () => {
    applyFilters(filters);
    rememberFilters(filters);
  });
  filters.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("popstate", () => enterHistoryEntry(filters));
  // A link to where the address points already makes no new entry.
  document.addEventListener("click", ({ target }) => {
    if (location.hash && target.closest("a")?.href === location.href) {
      revealTarget(filters);
      rememberFilters(filters);
    }
  });
  document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
  enterHistoryEntry(filters);
}

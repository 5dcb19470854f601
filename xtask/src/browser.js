// Added to a report by browser.rs. It replaces the page with what it finds there, as JSON.
window.addEventListener("load", () => {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => [...document.querySelectorAll(selector)];
  const form = document.querySelector("form");

  /** @type {(name: string, value: string) => number[]} */
  const leftBy = (name, value) => {
    form.reset();
    form.elements[name].value = value;
    form.dispatchEvent(new Event("input"));
    const shown = (section) => all(`#${section} .item`).filter((item) => item.checkVisibility()).length;
    return ["findings", "requirements", "scenarios"].map(shown);
  };

  all("details").forEach((details) => (details.open = true));
  const foreign = all(".message, .sequence code, summary .name, figcaption");
  document.body.textContent = JSON.stringify({
    markup: {
      ran: "ran" in window,
      elements: all(".injected").length,
      scripts: document.scripts.length,
      shown: foreign.length > 0 && foreign.every((element) => element.textContent.includes("<img class=injected")),
    },
    fits: document.documentElement.scrollWidth <= window.innerWidth,
    filters: {
      none: leftBy("text", ""),
      kind: leftBy("kind", "warning"),
      text: leftBy("text", "READ back note"),
      column: leftBy("column", "1"),
    },
  });
});

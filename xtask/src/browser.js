// Added to a report by browser.rs. It replaces the page with what it finds there, as JSON.
window.addEventListener("load", async () => {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => [...document.querySelectorAll(selector)];
  const form = document.querySelector("form");

  const shown = (section) => all(`#${section} .item`).filter((item) => item.checkVisibility()).length;
  const left = () => ["findings", "requirements", "scenarios"].map(shown);

  /** @type {(name: string, value: string) => number[]} */
  const leftBy = (name, value) => {
    form.reset();
    form.elements[name].value = value;
    form.dispatchEvent(new Event("input"));
    return left();
  };

  /** Does something that moves through the history, and waits until the page has followed. */
  const navigate = (/** @type {() => void} */ action) =>
    new Promise((resolve) => {
      window.addEventListener("hashchange", resolve, { once: true });
      action();
    });

  /** Follows a finding's link into a conversation that the filters hide, and goes back. */
  const followAndReturn = async () => {
    const filtered = leftBy("text", "write logs to stderr");
    await navigate(() => all("a.onward")[0].click());
    const mark = all(".offending:has(:target) mark")[0];
    const { top, bottom } = mark.getBoundingClientRect();
    const marked = mark.checkVisibility() && top >= 0 && bottom <= window.innerHeight ? mark.textContent : null;
    await navigate(() => history.back());
    return { marked, text: form.elements.text.value, same: `${left()}` === `${filtered}` };
  };

  const links = all('a[href^="#"]').map((link) => link.hash.slice(1));
  const ids = all("[id]").map((element) => element.id);
  const followed = await followAndReturn();
  leftBy("text", "");
  all("details").forEach((details) => (details.open = true));
  const foreign = all(".message, .sequence code, summary .name, figure:not(.stderr) figcaption, .stderr pre");
  document.body.textContent = JSON.stringify({
    markup: {
      ran: "ran" in window,
      elements: all(".injected").length,
      scripts: document.scripts.length,
      shown: foreign.length > 0 && foreign.every((element) => element.textContent.includes("<img class=injected")),
    },
    links: { broken: links.filter((id) => !ids.includes(id)), repeated: ids.length - new Set(ids).size },
    followed,
    fits: document.documentElement.scrollWidth <= window.innerWidth,
    filters: {
      none: leftBy("text", ""),
      kind: leftBy("kind", "warning"),
      text: leftBy("text", "READ back note"),
      column: leftBy("column", "1"),
    },
  });
});

// What Streamlit leaves to the browser: the history, the logo, the sidebar and pasting.
if (!window.framed) {
  window.framed = true;
  const listen = (type, listener) => addEventListener(type, listener, { capture: true });
  const isTextBox = (element) => element.matches?.('[data-testid="stTextInput"] input');

  // Streamlit adds a history entry whenever the address changes. Keep one for each thing that the visitor
  // does, where typing on in a box is one thing.
  let acted = false;
  for (const type of ["pointerdown", "click", "focusin", "popstate"]) {
    listen(type, (event) => (acted ||= event.isTrusted));
  }
  listen("keydown", (event) => (acted ||= !isTextBox(event.target)));
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    if (acted) push(...entry);
    else history.replaceState(...entry);
    acted = false;
  };

  // The logo's own link drops the model and the sentence. The course's first link keeps them.
  listen("click", (event) => {
    if (!event.target.closest?.('[data-testid="stLogoLink"]')) return;
    event.stopPropagation();
    document.querySelector(".st-key-course a")?.click();
  });

  // The sidebar's links hold what the server last heard. A click on one waits until they hold what was typed.
  const PATIENCE = 5000; // ms from the last key
  let typed = { until: 0 };
  listen("input", ({ target }) => {
    const name = ["text", "target"].find((each) => target.closest?.(`.st-key-url-${each}`));
    if (name) typed = { name, box: target, until: Date.now() + PATIENCE };
  });
  const isBehind = (link) =>
    link.closest('[data-stale="true"]') ||
    (Date.now() < typed.until &&
      (new URL(link.href).searchParams.get(typed.name) ?? "") !== typed.box.value.replaceAll("↵", "\n"));
  listen("click", async (event) => {
    const link = event.target.closest?.(".st-key-course a");
    if (!link || link.waited || !isBehind(link) || opensElsewhere(event)) return;
    event.preventDefault();
    event.stopPropagation();
    typed.box?.blur(); // which sends it at once
    const until = Date.now() + PATIENCE;
    while (isBehind(link) && Date.now() < until) await new Promise((resolve) => setTimeout(resolve, 20));
    link.waited = true;
    link.click();
    link.waited = false;
  });

  // A link in a page's own HTML would load the whole app anew. This goes there as Back and Forward do.
  const opensElsewhere = (event) => event.ctrlKey || event.metaKey || event.shiftKey;
  listen("click", (event) => {
    const link = event.target.closest?.("a.in-app");
    if (!link || opensElsewhere(event)) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
  });

  // In a narrow window the sidebar covers the page, and Streamlit leaves it open after a choice.
  const SHUTS_THE_SIDEBAR = '[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
  listen("click", ({ target }) => {
    if (!target.closest?.(".st-key-course a") || innerWidth >= 768) return;
    setTimeout(() => document.querySelector(SHUTS_THE_SIDEBAR)?.click());
  });

  // A one-line box would run pasted lines together. See LINE_BREAK in widgets.py.
  listen("paste", (event) => {
    const lines = event.clipboardData.getData("text").slice(0, CUT_AT).trim().split(/\s*[\r\n]\s*/);
    if (!isTextBox(event.target) || lines.length === 1) return;
    event.preventDefault();
    document.execCommand("insertText", false, lines.join(" ↵ "));
  });

  // Streamlit drops the connection over a megabyte. Cut short, the text gets there and is refused in words.
  const CUT_AT = 100_000;
  const setValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set; // not React's
  listen("input", ({ target }) => {
    if (target instanceof HTMLInputElement && target.value.length > CUT_AT) {
      setValue.call(target, target.value.slice(0, CUT_AT).toWellFormed());
    }
  });
}

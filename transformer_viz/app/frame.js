// What Streamlit leaves to the browser: the history, the logo and pasting.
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

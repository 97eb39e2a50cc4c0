// Streamlit's uploader and menu speak only English. This rewords them, from what language.py puts on the root.
const BUILT_IN = ["stFileUploader", "stTooltipErrorContent", "stMainMenuPopover"]
  .map((name) => `[data-testid="${name}"]`)
  .join();

const root = document.documentElement;
const reworded = new WeakMap(); // for a text node, its English and what it was changed to

/** @param {string} english */
function translated(english) {
  for (const [message, translation] of Object.entries(JSON.parse(root.dataset.wording ?? "{}"))) {
    const found = english.match(`^${message.replace("{value}", "(.+)")}$`);
    if (found) return translation.replace("{value}", () => found[1]);
  }
  return english;
}

/** React keeps hold of its text nodes, so they are changed and never replaced. */
function reword() {
  for (const part of document.querySelectorAll(BUILT_IN)) {
    const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    for (let node = texts.nextNode(); node; node = texts.nextNode()) {
      const last = reworded.get(node);
      const english = last?.shown === node.nodeValue ? last.english : node.nodeValue;
      const shown = translated(english);
      reworded.set(node, { english, shown });
      if (shown !== node.nodeValue) node.nodeValue = shown;
    }
  }
}

// Streamlit may run a page's scripts more than once.
if (!root.dataset.rewording) {
  root.dataset.rewording = "on";
  const watcher = new MutationObserver(reword);
  watcher.observe(document.body, { childList: true, characterData: true, subtree: true });
  watcher.observe(root, { attributeFilter: ["data-wording"] });
  reword();
}

// Clicks on links: the sidebar's wait for what was typed, and those in a page's own HTML stay in the app.
const PATIENCE = 5000; // ms from the last key
const SIDEBAR_LINK = ".st-key-course a";
const SHUTS_THE_SIDEBAR = '[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';

/** @type {{ name: string, box: HTMLInputElement, until: number } | undefined} */
let typed;
let waited = false;

/**
 * @param {string} selector
 * @param {(link: HTMLAnchorElement, event: MouseEvent) => void} listener
 */
function onClick(selector, listener) {
  /** @param {MouseEvent} event */
  const handle = (event) => {
    const link = event.target instanceof Element && event.target.closest(selector);
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (link instanceof HTMLAnchorElement && !opensElsewhere) listener(link, event);
  };
  addEventListener("click", handle, { capture: true });
}

/** @param {Event} event */
function noteTyping({ target: box }) {
  if (!(box instanceof HTMLInputElement)) return;
  const name = ["text", "target"].find((each) => box.closest(`.st-key-url-${each}`));
  if (name) typed = { name, box, until: Date.now() + PATIENCE };
}

/**
 * The sidebar's links hold what the server last heard.
 * @param {HTMLAnchorElement} link
 */
function isBehind(link) {
  if (link.closest('[data-stale="true"]')) return true;
  if (!typed || Date.now() >= typed.until) return false;
  return (new URL(link.href).searchParams.get(typed.name) ?? "") !== typed.box.value.replaceAll("↵", "\n");
}

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
async function waitForTyping(link, event) {
  if (waited || !isBehind(link)) {
    // In a narrow window the sidebar covers the page, and Streamlit leaves it open after a choice.
    if (innerWidth < 768) setTimeout(shutSidebar);
    return;
  }
  event.preventDefault();
  event.stopPropagation();
  typed?.box.blur(); // which sends it at once
  const until = Date.now() + PATIENCE;
  while (isBehind(link) && Date.now() < until) await new Promise((resolve) => setTimeout(resolve, 20));
  waited = true;
  link.click();
  waited = false;
}

function shutSidebar() {
  const button = document.querySelector(SHUTS_THE_SIDEBAR);
  if (button instanceof HTMLElement) button.click();
}

/**
 * A plain link would load the whole app anew. This goes there as Back and Forward do.
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
function stayInApp(link, event) {
  event.preventDefault();
  history.replaceState({ scrolled: link.closest('[data-testid="stMain"]')?.scrollTop }, "");
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
}

// Streamlit may run a page's scripts more than once.
const { dataset } = document.documentElement;
if (!dataset.links) {
  dataset.links = "heard";
  addEventListener("input", noteTyping, { capture: true });
  onClick(SIDEBAR_LINK, waitForTyping);
  onClick("a.in-app", stayInApp);
}

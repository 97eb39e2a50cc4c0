// Paints another kind of attention as soon as it is clicked. Streamlit then hears the click, and catches up.

const BUTTONS = ".st-key-url-kind button";

/** @type {object[]} what grid.js draws for each button */
let grids = [];

/** @param {MouseEvent} event */
function paintFirst(event) {
  const button = event.target instanceof Element && event.target.closest(BUTTONS);
  if (!(button instanceof HTMLElement) || !event.isTrusted || button.matches("[data-selected]")) return;
  const detail = grids[[...document.querySelectorAll(BUTTONS)].indexOf(button)];
  dispatchEvent(new CustomEvent("heads", { detail }));
  event.stopPropagation(); // or Streamlit would go through the whole page before the frame is painted
  requestAnimationFrame(() => setTimeout(() => button.click()));
}

/** @param {{ data: object[] }} component */
export default function ({ data }) {
  grids = data;
  addEventListener("click", paintFirst, { capture: true });
  return () => removeEventListener("click", paintFirst, { capture: true });
}

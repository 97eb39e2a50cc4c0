// What all the files here share. lesson.py joins them into one module.

/** Text reaches the page through `textContent`, so it stays text. */
function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const range = (count) => Array.from({ length: count }, (_, at) => at);
const clamp = (low, value, high) => Math.max(low, Math.min(high, value));
const indexOfLargest = (numbers) => numbers.indexOf(Math.max(...numbers));
const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const rgb = (colour, opacity = 1) => `rgb(${colour.map(Math.round).join(" ")} / ${opacity})`;
const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

function decimal(value, digits = 1) {
  return value
    .toFixed(digits)
    .replace(/^-(?=[0.]+$)/, "")
    .replace("-", "−");
}

function percent(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size, family) {
  ruler.font = `600 ${size}px ${family}`;
  return ruler.measureText(text).width;
}

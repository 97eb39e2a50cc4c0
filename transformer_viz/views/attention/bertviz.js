// BertViz asks require.js for jQuery and d3 5. Both libraries are already in the page, but d3 is version 3.
d3.schemeCategory10 = d3.scale.category10().range();
window.require = { config() {} };
window.requirejs = (_names, draw) => {
  draw(jQuery, d3);
  // The model view is 970 pixels wide whatever the page is.
  const drawing = document.querySelector("#vis svg");
  if (drawing.getAttribute("width") !== "100%") {
    drawing.setAttribute("viewBox", `0 0 ${drawing.getAttribute("width")} ${drawing.getAttribute("height")}`);
  }
};

// Saves a figure as SVG or PNG in the browser, with the plotly.js that drew it.
if (!window.savesFigures) {
  window.savesFigures = true;
  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("button.save-image");
    const frame = button?.closest('[class*="st-key-figure-"]');
    const plot = frame?.querySelector(".js-plotly-plot");
    if (!plot) return;
    const { format } = button.dataset;
    // The page's colours go with it, since the figure itself is transparent.
    const { color, backgroundColor } = getComputedStyle(document.querySelector(".stApp"));
    const layout = { ...plot.layout, paper_bgcolor: backgroundColor, font: { ...plot.layout.font, color } };
    window.Plotly.downloadImage({ data: plot.data, layout }, {
      format,
      filename: frame.className.match(/st-key-figure-(\S+)/)[1],
      width: plot.clientWidth,
      height: plot.clientHeight,
      scale: format === "png" ? 2 : 1,
    });
  });
}

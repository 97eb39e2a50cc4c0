// What plotly's charts need in Streamlit: to be drawn once, and to let a finger scroll the page.
// st.html drops a script with anything like a tag in it, so no type here takes angle brackets.

/** @typedef {{ [name: string]: unknown }} Layout */
/** @typedef {{ data: unknown, layout?: Layout, config?: { selects?: boolean } }} Figure */
/** @typedef {{ react: (plot: HTMLElement & Figure, figure: Figure) => unknown }} Plotly */

const LEAST_WIDTH = 150; // Streamlit's
const SETTLED_LATE = ["width", "height", "clickmode", "dragmode"];

/**
 * Streamlit draws a chart unseen, and again with its width and its way of selecting. This foresees those the
 * first time, and leaves out the second if it was right.
 * @param {Plotly} plotly
 */
function drawOnce(plotly) {
  const { react } = plotly;
  const foreseen = new WeakSet();
  plotly.react = (plot, figure) => {
    const { data, layout, config } = figure;
    const chart = plot.closest(".stPlotlyChart");
    if (!chart || !layout) return react(plot, figure);
    if (layout.width) {
      const right =
        foreseen.delete(plot) && SETTLED_LATE.every((name) => layout[name] === plot.layout?.[name]);
      return right || (data === plot.data && layout === plot.layout) ? plot : react(plot, figure);
    }
    foreseen.add(plot);
    const width = Math.max(LEAST_WIDTH, chart.getBoundingClientRect().width);
    const selecting = config?.selects && { clickmode: "event+select", dragmode: layout.dragmode || "pan" };
    return react(plot, { ...figure, layout: { ...layout, ...selecting, width } });
  };
  return plotly;
}

/**
 * plotly takes every touch for a drag, so a chart as wide as the screen would hold the page still.
 * A tap still reaches it, as a click of the mouse.
 * @param {TouchEvent} event
 */
function leaveToBrowser(event) {
  if (event.target instanceof Element && event.target.closest(".draglayer")) event.stopPropagation();
}

// Streamlit may run a page's scripts more than once, and loads plotly with the first chart.
const { dataset } = document.documentElement;
if (!dataset.plots) {
  dataset.plots = "heard";
  /** @type {Plotly | undefined} */
  let plotly = Reflect.get(window, "Plotly");
  if (plotly) drawOnce(plotly);
  Object.defineProperty(window, "Plotly", {
    get: () => plotly,
    set: (loaded) => {
      plotly = drawOnce(loaded);
    },
  });
  addEventListener("touchstart", leaveToBrowser, { capture: true });
}

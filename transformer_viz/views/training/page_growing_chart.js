// Draws each new version of a figure into the same plot. A version that arrives during Play waits for its end.
export default function ({ data, parentElement }) {
  const plot = parentElement.querySelector(".growing-chart");
  plot.wanted = data;
  plot.watcher ??= new ResizeObserver(() => draw(plot));
  plot.watcher.observe(plot);
  draw(plot);
  return () => plot.watcher.disconnect();
}

async function draw(plot) {
  const { Plotly } = window;
  if (!plot.isConnected || plot.busy) return;
  if (!Plotly) return setTimeout(() => draw(plot), 50);
  const [wanted, width] = [plot.wanted, plot.clientWidth];
  const isDrawn = ["figure", "view"].every((part) => wanted[part] === plot.drawn?.[part]);
  if (!width || (isDrawn && width === plot.drawn.width)) return;
  if (plot.playing && wanted.view === plot.drawn.view) return;

  plot.busy = true;
  try {
    const { data, layout, frames = [] } = JSON.parse(wanted.figure);
    if (plot.playing) await Plotly.animate(plot, [], { mode: "immediate" });
    plot.playing = false;
    // One at a time: plotly sorts a list of indices as text, and so fails on more than ten.
    for (let left = plot.drawn?.frames ?? 0; left > 0; left--) await Plotly.deleteFrames(plot, [0]);
    await Plotly.react(plot, { data, frames, layout: { ...layout, width, uirevision: wanted.view }, config: wanted.config });
    if (!plot.drawn) {
      plot.on("plotly_animatingframe", () => (plot.playing = true));
      plot.on("plotly_animated", () => {
        plot.playing = false;
        setTimeout(() => draw(plot));
      });
    }
    plot.drawn = { ...wanted, width, frames: frames.length };
  } finally {
    plot.busy = false;
  }
  draw(plot);
}

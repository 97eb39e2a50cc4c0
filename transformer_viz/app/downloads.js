// Saves a figure as a 16:9 slide on white, in the browser, with the plotly.js that drew it.
// A `.drawing` of our own has `forSlide(font, width, height)`, which gives it as SVG.
if (!window.savesFigures) {
  window.savesFigures = true;
  // An image cannot use the page's web font, so its labels are measured in the fonts that will draw them.
  const FONT = 'Arial, "Liberation Sans", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "Noto Sans SC", sans-serif';
  const WIDER = 1.12; // those fonts, against the page's
  const [INK, GREY, WHITE] = ["#1E232D", "#5A6270", "#FFFFFF"];
  const THEME_TEXT = "rgb(115, 122, 135)"; // see views/shared/theme.py
  const [MARGIN, TITLE, LINE, LEAST_WIDTH] = [24, 65, 23, 960];

  const svgElement = (tag, attributes, text = "") => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return Object.assign(element, { textContent: text });
  };

  /** The figure gets at least the room that it has on the page, so that no label comes closer to another. */
  const slideSize = (plot, lines) => {
    const down = plot.clientHeight + TITLE + LINE * lines.length + MARGIN;
    const across = WIDER * plot.clientWidth + 2 * MARGIN;
    const unit = Math.ceil(Math.max(LEAST_WIDTH / 16, across / 16, down / 9));
    return { width: 16 * unit, height: 9 * unit };
  };

  const drawFigure = async (plot, width, height) => {
    if (plot.forSlide) return plot.forSlide(FONT, width, height);
    const font = { ...plot.layout.font, color: INK, family: FONT };
    const layout = { ...plot.layout, font, paper_bgcolor: WHITE, plot_bgcolor: WHITE, updatemenus: [] };
    const data = plot.data.map(({ selectedpoints, ...trace }) => trace); // a click dims the other points
    const address = await window.Plotly.toImage({ data, layout }, { format: "svg", width, height });
    const markup = decodeURIComponent(address.slice(address.indexOf(",") + 1)).replaceAll(THEME_TEXT, INK);
    return new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  };

  /** One line of the heading, made smaller if it is too long. */
  const line = (text, y, size, weight, fill, room) => {
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `${weight} ${size}px ${FONT}`;
    const fitted = size * Math.min(1, room / ruler.measureText(text).width);
    return svgElement("text", { x: MARGIN, y, fill, "font-family": FONT, "font-size": fitted, "font-weight": weight }, text);
  };

  /** What the figure is of, broken into lines at spaces, or anywhere in Chinese, so that it keeps its size. */
  const wrapped = (about, room) => {
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `400 17px ${FONT}`;
    return about.split("\n").flatMap((paragraph) => {
      const lines = [""];
      for (const word of paragraph.match(/[^ \u2e80-\u9fff]+ *|./gu) ?? []) {
        if (lines.at(-1) && ruler.measureText(lines.at(-1) + word).width > room) lines.push("");
        lines[lines.length - 1] += word;
      }
      return lines;
    });
  };

  const pageTitle = () =>
    ["h1", '[role="tab"][aria-selected="true"]']
      .map((selector) => document.querySelector(selector)?.textContent.trim())
      .filter(Boolean)
      .join(" · ");

  const drawSlide = async (plot, { width, height }, title, lines) => {
    const [room, heading] = [width - 2 * MARGIN, TITLE + LINE * lines.length];
    const figure = await drawFigure(plot, room, height - heading - MARGIN);
    figure.setAttribute("color", INK);
    figure.setAttribute("x", MARGIN);
    figure.setAttribute("y", heading);
    const slide = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
    slide.append(
      svgElement("title", {}, [title, ...lines].filter(Boolean).join(" · ")),
      svgElement("rect", { width, height, fill: WHITE }),
      line(title, 44, 24, 700, INK, room),
      ...lines.map((text, at) => line(text, 70 + LINE * at, 17, 400, GREY, room)),
      figure,
    );
    return new XMLSerializer().serializeToString(slide);
  };

  const toPng = async (markup, { width, height }) => {
    const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 2 * width, height: 2 * height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  };

  document.addEventListener("click", async (event) => {
    const button = event.target.closest?.("button.save-image");
    const plot = button?.closest('[class*="st-key-figure-"]')?.querySelector(".js-plotly-plot, .drawing");
    if (!plot) return;
    const { format, title, about, file } = button.dataset;
    const lines = wrapped(about, slideSize(plot, []).width - 2 * MARGIN);
    const size = slideSize(plot, lines);
    const markup = await drawSlide(plot, size, title || pageTitle(), lines);
    const image = format === "png" ? await toPng(markup, size) : new Blob([markup], { type: "image/svg+xml" });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(image), download: `${file}.${format}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

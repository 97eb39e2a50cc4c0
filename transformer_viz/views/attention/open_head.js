// One head, large. It is painted at once from its tile's bytes, and again when its exact weights arrive.

const LABEL_PIXELS = 13; // labels are thinned until each has this much room
const GAP_PIXELS = 8; // cells at least this large have a gap between them
const NUMBER_PIXELS = 20; // cells at least this wide print their weight

/** The tokens from one end to the other, in either order. */
function span(from, to) {
  return { start: Math.min(from, to), count: Math.abs(to - from) + 1 };
}

class OpenHead {
  constructor(data, maps) {
    Object.assign(this, { data, maps, dragStart: null });
    this.whole = { rows: span(0, maps.queries - 1), columns: span(0, maps.keys - 1) };
    this.shown = this.whole;
    this.height = Math.max(110, Math.min(360, 28 * maps.queries));
    this.root = element("div", maps.keys <= 16 ? "open-head slanted" : "open-head");
    const part = (className, text) => this.root.appendChild(element("div", className, text));
    this.name = part("name");
    part("query-title", data.queryTitle);
    this.queryLabels = part("query-labels");
    this.plot = part("plot");
    this.keyLabels = part("key-labels");
    part("key-title", data.keyTitle);
    this.note = part("note");
    [this.canvas, this.numbers, this.box] = [element("canvas", ""), element("div", "numbers"), element("div", "box")];
    this.plot.append(this.canvas, this.numbers, this.box);
    this.plot.style.height = `${this.height}px`;
    this.listen();
  }

  /** Other weights for the same tokens are looked at in the same place. */
  keepZoomOf(other) {
    const tokens = ({ data }) => JSON.stringify([data.queries, data.keys]);
    if (other && other.shown !== other.whole && tokens(other) === tokens(this)) this.shown = other.shown;
  }

  listen() {
    const { plot } = this;
    plot.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.dragStart = this.cellAt(event);
      plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => this.point(this.cellAt(event));
    plot.onpointerup = (event) => {
      const area = this.areaTo(this.cellAt(event));
      [this.dragStart, this.pointed] = [null, null];
      if (area.rows.count > 1 || area.columns.count > 1) this.zoom(area);
    };
    plot.onpointercancel = () => (this.dragStart = null);
    plot.onpointerleave = () => this.point(null);
    plot.ondblclick = () => this.zoom(this.whole);
    // It first fires before the first frame is painted. Asking for the width sooner would lay the page out twice.
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.paintCells();
    }).observe(plot);
  }

  /** The mean of `tiles`. `exact` is the same map in base64 float32, once Python has sent it. */
  show(tiles, name, exact) {
    const { queries, keys } = this.maps;
    this.exact = Boolean(exact);
    this.weights = exact ? new Float32Array(bytesOf(exact).buffer) : new Float32Array(queries * keys);
    for (let query = 0; !exact && query < queries; query++) {
      this.weights.set(this.maps.meanRow(tiles, query).map((byte) => (byte / 255) * this.data.top), query * keys);
    }
    this.name.textContent = name;
    this.zoom(this.shown);
  }

  zoom(area) {
    this.shown = area;
    this.label(this.queryLabels, this.data.queries, area.rows, this.height, "top");
    this.paintCells();
  }

  label(axis, tokens, { start, count }, pixels, side) {
    const [step, labels] = [Math.ceil((LABEL_PIXELS * count) / pixels), []];
    for (let at = 0; at < count; at += step) {
      labels.push(element("span", "", tokens[start + at]));
      labels.at(-1).style[side] = `${((at + 0.5) * pixels) / count}px`;
    }
    axis.replaceChildren(...labels);
    axis.classList.toggle("crowded", pixels / count < 18);
  }

  paintCells() {
    const { width, height, shown } = this;
    if (!width) return;
    const [across, down] = [width / shown.columns.count, height / shown.rows.count];
    if (Math.min(across, down) >= GAP_PIXELS) this.paintApart(across, down);
    else this.paintAsPixels();
    this.canvas.dataset.keys = shown.columns.count; // how the benchmark knows that it is painted
    this.numbers.replaceChildren(...(across >= NUMBER_PIXELS && down >= LABEL_PIXELS ? this.printed(across, down) : []));
    this.label(this.keyLabels, this.data.keys, shown.columns, width, "left");
    this.point(this.pointed);
  }

  /** Calls `visit(row, column, strength, weight)` for each cell in view. A strength runs from 0 to 1. */
  eachCell(visit) {
    const { rows, columns } = this.shown;
    for (let row = 0; row < rows.count; row++) {
      for (let column = 0; column < columns.count; column++) {
        const weight = this.weightAt(rows.start + row, columns.start + column);
        visit(row, column, Math.min(1, weight / this.data.top), weight);
      }
    }
  }

  paintApart(across, down) {
    const pixel = (at) => Math.round(at * devicePixelRatio);
    const context = contextOf(this.canvas, pixel(this.width), pixel(this.height));
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    context.fillStyle = `rgb(${this.data.colour})`;
    this.eachCell((row, column, strength) => {
      const [x, y] = [pixel(column * across), pixel(row * down)];
      context.globalAlpha = this.data.opacities[Math.round(255 * strength)] / 255;
      context.fillRect(x, y, pixel((column + 1) * across) - x - 1, pixel((row + 1) * down) - y - 1);
    });
  }

  /** One pixel a cell, which the browser enlarges. */
  paintAsPixels() {
    const image = clearImage(this.shown.columns.count, this.shown.rows.count, this.data.colour);
    this.eachCell((row, column, strength) => {
      image.data[4 * (row * image.width + column) + 3] = this.data.opacities[Math.round(255 * strength)];
    });
    contextOf(this.canvas, image.width, image.height).putImageData(image, 0, 0);
  }

  printed(across, down) {
    const numbers = [];
    this.eachCell((row, column, strength, weight) => {
      if (strength < 0.05) return;
      const number = element("span", strength >= 0.5 ? "strong" : "", weight.toFixed(2).replace(/^0/, ""));
      Object.assign(number.style, { left: `${(column + 0.5) * across}px`, top: `${(row + 0.5) * down}px` });
      numbers.push(number);
    });
    return numbers;
  }

  weightAt(query, key) {
    return this.weights[query * this.maps.keys + key];
  }

  cellAt({ clientX, clientY }) {
    const { left, top, width, height } = this.plot.getBoundingClientRect();
    const at = ({ start, count }, share) => start + Math.max(0, Math.min(count - 1, Math.floor(share * count)));
    return { query: at(this.shown.rows, (clientY - top) / height), key: at(this.shown.columns, (clientX - left) / width) };
  }

  areaTo(cell) {
    const from = this.dragStart ?? cell;
    return { rows: span(from.query, cell.query), columns: span(from.key, cell.key) };
  }

  /** Outlines the cell under the pointer, or the area being dragged, and reads out its weight. */
  point(cell) {
    const { data, shown } = this;
    this.pointed = cell;
    this.box.hidden = !cell;
    this.note.classList.toggle("reading", Boolean(cell));
    if (!cell) {
      this.note.textContent = shown === this.whole ? data.wording.zoomIn : data.wording.zoomOut;
      return;
    }
    const { rows, columns } = this.areaTo(cell);
    const share = (tokens, of) => `${(100 * tokens) / of.count}%`;
    Object.assign(this.box.style, {
      top: share(rows.start - shown.rows.start, shown.rows),
      height: share(rows.count, shown.rows),
      left: share(columns.start - shown.columns.start, shown.columns),
      width: share(columns.count, shown.columns),
    });
    const weight = this.weightAt(cell.query, cell.key);
    const value = this.exact ? weight.toFixed(4) : `≈ ${weight.toFixed(2)}`;
    this.note.textContent = `${data.queries[cell.query]} → ${data.keys[cell.key]}: ${data.measure} ${value}`;
  }
}

// Every head as a small canvas. Tokens reach the page through textContent only.

const MOST_PIXELS = 56; // along a tile's side; a longer sentence shows the strongest weight of each block
const KEY_DELAY_MS = 150; // arrow keys tell Python only where they come to rest
const DIMMED = 0.25;
const MOST_IN_VIEW = 8; // layers; below more, the legend would be out of sight
const MOST_NAMED = 9; // columns with room for "head 8"

/** The heads in the order shown. A number stands under each where it decides the order or a click. */
function listTiles({ values, order, heads, opens, wording }) {
  return (order ?? [...values.keys()]).map((index) => {
    const [place, value] = [{ layer: Math.floor(index / heads), head: index % heads }, values[index]];
    const caption = order ? `L${place.layer} H${place.head} ${value}` : opens ? "" : value;
    return { ...place, value, caption, name: fill(wording.name, place) };
  });
}

function paint(canvas, maps, tile, { colour, opacities }, litQuery) {
  const down = Math.ceil(maps.queries / MOST_PIXELS);
  const across = Math.ceil(maps.keys / MOST_PIXELS);
  const image = clearImage(Math.ceil(maps.keys / across), Math.ceil(maps.queries / down), colour);
  const { data: pixels, width, height } = image;
  for (let query = 0; query < maps.queries; query++) {
    const row = maps.row(tile, query);
    const strength = litQuery === null || litQuery === query ? 1 : DIMMED;
    const line = Math.floor(query / down) * width;
    for (let key = 0; key < row.length; key++) {
      const alpha = 4 * (line + Math.floor(key / across)) + 3;
      pixels[alpha] = Math.max(pixels[alpha], opacities[row[key]] * strength);
    }
  }
  contextOf(canvas, width, height).putImageData(image, 0, 0);
}

/** One stop in the tab order, and the arrow keys within it. */
function moveWithArrows(buttons, columns, first, onMove = () => {}) {
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  buttons.forEach((button, at) => {
    button.tabIndex = at === first ? 0 : -1;
    button.addEventListener("focus", () => buttons.forEach((each) => (each.tabIndex = each === button ? 0 : -1)));
    button.onkeydown = (event) => {
      if (!(event.key in steps)) return;
      event.preventDefault();
      const next = at + steps[event.key];
      if (!buttons[next]) return;
      buttons[next].focus();
      onMove(next);
    };
  });
}

class Grid {
  constructor(root, data, previous) {
    Object.assign(this, { root, data, tiles: listTiles(data), maps: new Maps(data), litQuery: null, hovered: null });
    this.readout = element("span", "readout");
    root.style.setProperty("--accent", data.accent);
    const everyHead = element("div", this.tiles.length > MOST_IN_VIEW * data.heads ? "every-head deep" : "every-head");
    everyHead.append(...this.buildSentences(), this.buildTiles(), this.buildLegend());
    root.replaceChildren(everyHead);
    this.openHead = data.large ? new OpenHead(data, this.maps) : null;
    this.openHead?.keepZoomOf(previous?.openHead);
    if (this.openHead) root.append(this.openHead.root);
    this.paintTiles();
  }

  buildSentences() {
    const { queries, keys, queryTitle, keyTitle } = this.data;
    this.queryWords = queries.map((label, query) => {
      const word = element("button", "word", label);
      word.onpointerenter = word.onfocus = () => this.light(query);
      word.onpointerleave = word.onblur = () => this.light(this.pinnedQuery());
      return word;
    });
    moveWithArrows(this.queryWords, 1, 0);
    this.keyWords = keys.map((label) => element("span", "word", label));
    return [["queries", queryTitle, this.queryWords], ["keys", keyTitle, this.keyWords]].map(([name, title, words]) => {
      const [sentence, list] = [element("div", `sentence ${name}`), element("div", "words")];
      list.append(...words);
      sentence.append(element("span", "", title), list);
      return sentence;
    });
  }

  buildTiles() {
    const [{ tiles }, { heads, order: ranked, opens, wording }] = [this, this.data];
    const grid = element("div", "tiles");
    const layers = tiles.length / heads;
    const columns = ranked ? Math.min(tiles.length, Math.max(4, Math.min(heads, 7))) : heads;
    grid.style.gridTemplateColumns = `${ranked ? "" : "auto "}repeat(${columns}, minmax(0, 170px))`;
    grid.style.justifyContent = "start";
    grid.style.setProperty("--tile-height", `${Math.max(30, Math.min(140, 252 / layers))}px`);
    this.layerButtons = [];
    if (!ranked) {
      const named = heads <= MOST_NAMED;
      grid.append(element("span", "heading", named ? "" : fill(wording.head, { head: "" })));
      for (let head = 0; head < heads; head++) {
        grid.append(element("span", "heading", named ? fill(wording.head, { head }) : head));
      }
    }
    this.buttons = tiles.map((tile) => {
      if (!ranked && tile.head === 0) grid.append(this.buildLayerHeading(tile.layer));
      const button = element("button", "tile");
      button.setAttribute("aria-label", tile.name);
      button.dataset.off = wording.off;
      button.append(element("canvas", ""), element("div", "caption"));
      button.onclick = () => this.tap(tile.layer, tile.head);
      button.onpointerenter = button.onfocus = () => this.hover(tile);
      button.onpointerleave = button.onblur = () => this.hover(null);
      return grid.appendChild(button);
    });
    moveWithArrows(this.buttons, columns, 0, (at) => opens && this.pick(tiles[at].layer, tiles[at].head, KEY_DELAY_MS));
    return grid;
  }

  buildLayerHeading(layer) {
    const { wording, opens } = this.data;
    const button = element("button", "heading", fill(wording.layer, { layer }));
    button.title = opens ? wording.openLayer : wording.switchLayer;
    button.onclick = () => this.tap(layer, null);
    return (this.layerButtons[layer] = button);
  }

  buildLegend() {
    const { measure, top } = this.data;
    const [legend, bar] = [element("div", "legend"), element("span", "bar")];
    bar.style.background = `linear-gradient(to right, ${[0, 64, 128, 192, 255].map((byte) => this.shade(byte))})`;
    legend.append(this.readout, `${measure} 0`, bar, `${+top.toPrecision(3)}`);
    return legend;
  }

  shade(byte) {
    return `rgb(${this.data.colour.join(" ")} / ${this.data.opacities[Math.round(byte)] / 255})`;
  }

  pinnedQuery() {
    const focused = this.queryWords.indexOf(this.root.getRootNode().activeElement);
    return focused < 0 ? null : focused;
  }

  tilesOf(layer, head) {
    return this.tiles.filter((tile) => tile.layer === layer && (head ?? tile.head) === tile.head);
  }

  isOff(tile, off) {
    return off.some(([layer, head]) => layer === tile.layer && head === tile.head);
  }

  /** On a narrow screen the open head stands below the tiles, and may be out of sight. */
  tap(layer, head) {
    this.pick(layer, head);
    const open = this.openHead?.root;
    if (open?.offsetLeft === this.root.firstChild.offsetLeft) open.scrollIntoView({ block: "nearest" });
  }

  /** Shows the pick at once. Python is told every head that is off, since it may miss one of several quick clicks. */
  pick(layer, head, delay = 0) {
    const { root } = this;
    const off = this.data.opens ? this.marks.off : this.toggled(this.tilesOf(layer, head));
    this.mark({ open: [layer, head], off });
    const id = (root.awaited = Math.random());
    clearTimeout(root.timer);
    root.timer = setTimeout(() => root.send({ id, layer, head, off }), delay);
  }

  toggled(tiles) {
    const { off } = this.marks;
    const on = tiles.filter((tile) => !this.isOff(tile, off));
    if (on.length) return [...off, ...on.map(({ layer, head }) => [layer, head])];
    return off.filter((place) => !tiles.some((tile) => this.isOff(tile, [place])));
  }

  /** Which tiles are open and which are off. */
  mark(marks) {
    this.marks = marks;
    const [layer, head] = marks.open;
    this.openTiles = this.tilesOf(layer, head);
    const focusInside = this.buttons.includes(this.root.getRootNode().activeElement);
    this.tiles.forEach((tile, at) => {
      const open = this.openTiles.includes(tile);
      const off = this.isOff(tile, marks.off);
      this.buttons[at].classList.toggle("open", open);
      this.buttons[at].classList.toggle("off", off);
      this.buttons[at].setAttribute("aria-pressed", this.data.opens ? open : off);
      if (!focusInside) this.buttons[at].tabIndex = tile === this.openTiles[0] ? 0 : -1;
    });
    this.layerButtons.forEach((button, at) => button.setAttribute("aria-pressed", at === layer && head === null));
    const { wording } = this.data;
    const name = (this.openName = fill(head === null ? wording.mean : wording.name, { layer, head }));
    const allOff = this.openTiles.every((tile) => this.isOff(tile, marks.off));
    this.openHead?.show(this.openTiles, allOff ? fill(wording.isOff, { name }) : name, marks.exact);
    this.describe();
  }

  hover(tile) {
    this.hovered = tile;
    this.describe();
  }

  light(query) {
    if (query === this.litQuery) return;
    this.litQuery = query;
    this.queryWords.forEach((word, at) => word.classList.toggle("lit", at === query));
    this.paintTiles();
    this.describe();
  }

  /** While a word is lit, each tile keeps that word's row and names the key that it attends to most. */
  paintTiles() {
    this.tiles.forEach((tile, at) => {
      const [canvas, caption] = this.buttons[at].children;
      paint(canvas, this.maps, tile, this.data, this.litQuery);
      caption.textContent = this.litQuery === null ? tile.caption : this.strongest(this.maps.row(tile, this.litQuery));
    });
  }

  strongest(row) {
    const most = Math.max(...row);
    return most ? this.data.keys[row.indexOf(most)] : "";
  }

  /** Shades the keys by the hovered head, or else by the open one. */
  describe() {
    const { data, litQuery, hovered } = this;
    const tiles = hovered ? [hovered] : this.openTiles;
    const row = litQuery === null ? null : this.maps.meanRow(tiles, litQuery);
    this.keyWords.forEach((word, key) => {
      word.style.background = row ? this.shade(row[key]) : "";
      word.style.color = row?.[key] > 150 ? "white" : "";
    });
    if (row && this.strongest(row)) {
      const word = this.keyWords[row.indexOf(Math.max(...row))]; // in a long sentence, it may be out of sight
      word.parentElement.scrollTop = word.offsetTop - (word.parentElement.clientHeight - word.offsetHeight) / 2;
      const name = hovered?.name ?? this.openName;
      this.readout.textContent = fill(data.wording.attends, { name, query: data.queries[litQuery], key: this.strongest(row) });
    } else {
      this.readout.textContent = hovered ? `${hovered.name} · ${data.valueName} ${hovered.value}` : data.hint;
    }
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".overview");
  root.send = (picked) => setTriggerValue("picked", picked);
  root.onKind ??= ({ detail }) => show(root, detail); // from kinds.mjs
  addEventListener("heads", root.onKind);
  show(root, data);
  return () => removeEventListener("heads", root.onKind);
}

function show(root, { marks, ...data }) {
  if (marks.answers === root.awaited) root.awaited = null;
  // Most reruns only move a mark. Keeping the tiles keeps the keyboard's place among them, and the zoom.
  const content = JSON.stringify({ ...data, weights: null });
  if (root.content !== content || root.grid.data.weights !== data.weights) {
    const focused = root.getRootNode().activeElement?.getAttribute("aria-label");
    clearTimeout(root.timer);
    Object.assign(root, { content, awaited: null, grid: new Grid(root, data, root.grid) });
    root.grid.mark(marks);
    root.grid.buttons.find((button) => focused && button.getAttribute("aria-label") === focused)?.focus();
  } else if (root.awaited === null) {
    root.grid.mark(marks); // not sooner: the answer to an earlier pick must not undo a later one
  }
}

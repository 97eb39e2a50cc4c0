// In the report: every head as a small square, and the chosen one large beside them.

const TILE_PIXELS = 96;

class EveryHead {
  constructor(root, lesson, kinds) {
    Object.assign(this, { lesson, stage: new Stage(), tiles: element("div", "tiles"), name: element("h3") });
    const { words } = lesson;
    const [bar, both, open] = ["kinds", "both", "open"].map((className) => element("div", className));
    this.kindButtons = kinds.map((maps) => {
      const button = Object.assign(element("button", "", words[`${maps.kind}Kind`]), {
        maps,
        onclick: () => this.showKind(maps),
      });
      return bar.appendChild(button);
    });
    open.append(this.name, this.stage.root);
    both.append(this.tiles, open);
    root.append(element("h2", "", words.everyHead), element("p", "", words.everyHeadNote), bar, both);
    this.stage.root.onpointermove = (event) => {
      const query = this.stage.under(event, "follows")?.follows[this.maps.queries] ?? this.query;
      if (query === this.query) return;
      this.query = query;
      this.draw(FOLLOW_MS);
    };
    this.showKind(kinds.at(-1));
    new ResizeObserver(() => this.draw(0)).observe(this.stage.root);
  }

  showKind(maps) {
    const { words, looks, steps } = this.lesson;
    const [layers, heads] = maps.weights.shape;
    Object.assign(this, { maps, query: steps[0].followed[maps.queries] });
    for (const button of this.kindButtons) button.setAttribute("aria-pressed", button.maps === maps);
    this.tiles.style.gridTemplateColumns = `auto repeat(${heads}, minmax(0, ${TILE_PIXELS}px))`;
    this.tiles.replaceChildren(
      element("span"),
      ...range(heads).map((head) => element("span", "", heads > 12 ? head : fill(words.head, { head }))),
    );
    for (const layer of range(layers)) {
      this.tiles.append(
        element("span", "", fill(words.layer, { layer })),
        ...range(heads).map((head) => this.tile(layer, head)),
      );
    }
    const { layer, head } = Object.values(looks).find(({ kind }) => kind === maps.kind);
    this.open(layer, head);
  }

  tile(layer, head) {
    const { colours, words } = this.lesson;
    const { numbers, shape } = this.maps.weights.at(layer).at(head);
    const canvas = Object.assign(element("canvas"), { width: shape[1], height: shape[0] });
    const image = new ImageData(shape[1], shape[0]);
    numbers.forEach((weight, at) => image.data.set([...colours.query, 255 * weight ** 0.75], 4 * at));
    canvas.getContext("2d").putImageData(image, 0, 0);
    const button = Object.assign(element("button", "tile"), {
      title: fill(words.layerAndHead, { layer, head }),
      layer,
      head,
    });
    button.onclick = () => {
      this.open(layer, head);
      this.name.parentElement.scrollIntoView({ block: "nearest" }); // on a phone it stands below the tiles
    };
    button.append(canvas);
    return button;
  }

  open(layer, head) {
    const { words } = this.lesson;
    this.weights = this.maps.weights.at(layer).at(head);
    this.name.textContent = `${words[`${this.maps.kind}Kind`]} · ${fill(words.layerAndHead, { layer, head })}`;
    for (const tile of this.tiles.querySelectorAll(".tile"))
      tile.setAttribute("aria-pressed", tile.layer === layer && tile.head === head);
    this.draw(2 * FOLLOW_MS);
  }

  draw(milliseconds) {
    const { maps, weights, query } = this;
    const scene = new Scene(this.lesson, this.stage, { [maps.queries]: query });
    const { colours, words, labelWidth, width } = scene;
    const [keys, queries] = [scene.lanes(maps.keys, 30), scene.lanes(maps.queries, 30)];
    const [bars, fan] = scene.spread([1, 1.7], 6, labelWidth, width - labelWidth - 6);
    const row = weights.at(query).numbers;
    const lit = indexOfLargest(row);
    const hidden = (key) => maps.kind === "decoder" && key > query;
    scene.tokens(keys, { right: bars.end, lit, dimmed: hidden });
    scene.tokens(queries, { name: "asking", left: fan.middle, x: width - labelWidth + 8, anchor: 0 });
    const y = Math.max(11, scene.top - 16);
    scene.text("title.key", words.key, 0, y, { anchor: 0, size: 14, style: "caption key" });
    scene.text("title.query", words.query, width, y, { anchor: 1, size: 14, style: "caption query" });
    weightBars(scene, keys, bars, row, { lit, hidden, prefix: "", colour: colours.key });
    weightRibbons(scene, weights, keys, queries, fan, [colours.key, colours.query]);
    this.stage.show(scene.actors, milliseconds);
  }
}

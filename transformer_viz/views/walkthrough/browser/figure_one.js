// The paper's Figure 1 for this model, small, with the current step's blocks lit. A click goes to a block.

const FIGURE = { width: 176, block: 21, gap: 6, margin: 11 };
// The steps that take place in a kind of block. The first is where a click leads.
const ATTENDING = ["qkv", "scores", "scale", "softmax", "values", "heads"];

function drawn(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return Object.assign(node, { textContent: text });
}

/** From the bottom up. Only the first stack is opened block by block. */
function blocksOf({ model, words, candidates }, stack) {
  const opened = stack === model.stacks[0];
  const block = (word, role, steps, repeated = false) => ({ label: words[word], role, steps, repeated });
  const sublayer = (word, role, steps, adding) => {
    const own = block(word, role, steps, true);
    if (model.norm === "post") return [own, block("addNorm", "position", adding, true)];
    return [block("norm", "position", [], true), { ...own, steps: [...steps, ...adding] }];
  };
  const added = ["sinusoidal", "learned"].includes(model.positions);
  const selfSteps = [...(opened ? ATTENDING : []), ...(stack === "decoder" ? ["mask"] : [])];
  return [
    block("tokens", "quiet", [...(opened ? ["tokens"] : []), ...(stack === "decoder" ? ["next"] : [])]),
    block("embedding", "value", opened ? ["embeddings"] : []),
    ...(added ? [block("positions", "position", opened ? ["positions"] : [])] : []),
    ...(model.inputNorm ? [block("norm", "position", opened ? ["positions"] : [])] : []),
    ...sublayer(
      stack === "decoder" ? "masked" : "attention",
      "query",
      [...selfSteps, ...(opened && !added ? ["positions"] : [])],
      opened ? ["add_norm"] : [],
    ),
    ...(opened ? [] : sublayer("cross", "query", ["cross"], [])),
    ...sublayer("feedForward", "stream", opened ? ["feed_forward"] : [], opened ? ["feed_forward"] : []),
    ...(model.norm === "pre" ? [block("norm", "position", [])] : []),
    ...(stack === model.stacks.at(-1) && candidates.length
      ? [block("linear", "hidden", ["logits"]), block("softmax", "key", ["logits", "next"])]
      : []),
  ];
}

class FigureOne {
  constructor(lesson, goTo) {
    const { stacks } = lesson.model;
    const columns = stacks.map((stack) => blocksOf(lesson, stack));
    const height =
      58 + 2 * FIGURE.margin + Math.max(...columns.map((blocks) => blocks.length)) * (FIGURE.block + FIGURE.gap);
    this.root = drawn("svg", {
      class: "figure-one",
      viewBox: `0 0 ${FIGURE.width} ${height}`,
      role: "img",
      "aria-label": lesson.words.figure,
    });
    this.wires = this.root.appendChild(drawn("g", { class: "wires" }));
    Object.assign(this, { lesson, goTo, parts: [] });
    const width = stacks.length === 1 ? 104 : 72;
    const centres = stacks.length === 1 ? [FIGURE.width / 2] : [41, FIGURE.width - 41];
    const [encoder, decoder] = stacks.map((stack, at) =>
      this.drawStack(stack, columns[at], centres[at], width, height - 32),
    );
    if (decoder) {
      const cross = decoder.find(({ steps }) => steps.includes("cross"));
      const path = `M${centres[0]} ${encoder.at(-1).y} v-25 H${FIGURE.width / 2} V${cross.y} H${centres[1]}`;
      this.lights(this.wires.appendChild(drawn("path", { d: path })), ["cross"]);
    }
    this.root.append(drawn("text", { x: FIGURE.width / 2, y: 12, class: "heading" }, lesson.words.figure));
  }

  drawStack(stack, blocks, centre, width, bottom) {
    let y = bottom + FIGURE.block + FIGURE.gap;
    const placed = blocks.map((block, at) => {
      y -= FIGURE.block + FIGURE.gap + (block.repeated === (blocks[at - 1]?.repeated ?? false) ? 0 : FIGURE.margin - 4);
      return { ...block, y };
    });
    const inside = placed.filter(({ repeated }) => repeated);
    const [top, low] = [inside.at(-1).y - FIGURE.block / 2 - 5, inside[0].y + FIGURE.block / 2 + 5];
    const frame = drawn("rect", {
      class: "frame",
      x: centre - width / 2 - 4,
      y: top,
      width: width + 8,
      height: low - top,
      rx: 7,
    });
    this.wires.append(frame, drawn("path", { d: `M${centre} ${bottom} V${y}` }));
    this.lights(frame, stack === this.lesson.model.stacks[0] ? ["stack"] : []);
    const name = `${this.lesson.words[stack]} × ${this.lesson.layers[stack].heads.length}`;
    this.root.append(drawn("text", { x: centre, y: bottom + 23, class: "heading" }, name));
    for (const { label, role, steps, y } of placed) {
      const group = drawn("g", { class: "block", style: `--colour: var(--${role})` });
      const box = { x: centre - width / 2, y: y - FIGURE.block / 2, width, height: FIGURE.block, rx: 4 };
      group.append(drawn("rect", box), drawn("text", { x: centre, y }, label));
      if (steps.length) group.addEventListener("click", () => this.goTo(steps[0]));
      group.classList.toggle("leads", steps.length > 0);
      this.lights(this.root.appendChild(group), steps);
    }
    return placed;
  }

  lights(node, steps) {
    this.parts.push({ node, steps });
  }

  show(step) {
    for (const { node, steps } of this.parts) node.classList.toggle("lit", steps.includes(step));
  }
}

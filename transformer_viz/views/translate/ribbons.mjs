// A word alignment as SVG. It is a visitor's first figure, so it does without plotly's 1.4 MB.

/** @typedef {{ title: string, words: string[] }} Sentence */
/** @typedef {{ sentences: [Sentence, Sentence], links: [number, number, number][], colour: string }} Alignment */

const SIZES = [18, 16, 14];
const [TITLE_SIZE, SPACE, ROW, HEIGHT] = [14, 12, 26, 270];
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(string | Element)} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {string[]} words
 * @param {number} size
 * @param {string} font
 */
function widthsOf(words, size, font) {
  ruler.font = `${size}px ${font}`;
  return words.map((word) => ruler.measureText(word).width + SPACE);
}

/** @param {number[]} lengths */
const sum = (lengths) => lengths.reduce((total, length) => total + length, 0);

/**
 * The middles of things with these lengths, when the room that they leave is shared out evenly.
 * @param {number[]} lengths
 * @param {number} room
 */
function spread(lengths, room) {
  const spare = (room - sum(lengths)) / lengths.length;
  return lengths.map((length, at) => sum(lengths.slice(0, at)) + length / 2 + (at + 0.5) * spare);
}

/**
 * @param {Alignment} alignment
 * @param {number[][]} middles of each sentence's words
 * @param {number[]} ends of the ribbons
 * @param {number} widest half the width at a weight of 1
 * @param {(along: number, between: number) => string} point
 */
function ribbons({ sentences, links, colour }, middles, [start, end], widest, point) {
  return links.map(([source, target, weight]) => {
    const [from, to, half, turn] = [
      middles[0][source],
      middles[1][target],
      weight * widest,
      (start + end) / 2,
    ];
    /** @param {number} shift */
    const edge = (shift) => [
      point(from + shift, start),
      point(from + shift, turn),
      point(to + shift, turn),
      point(to + shift, end),
    ];
    const [[first, ...there], [last, ...back]] = [edge(-half), edge(half).reverse()];
    const said = `${sentences[0].words[source]} → ${sentences[1].words[target]} ${weight.toFixed(4)}`;
    const d = `M${first} C${there.join(" ")} L${last} C${back.join(" ")} Z`;
    return svg("path", { d, fill: colour, "fill-opacity": 0.5 }, svg("title", {}, said));
  });
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} size
 * @param {string} anchor
 */
function label(text, x, y, size, anchor = "middle") {
  return svg("text", { x, y, dy: "0.35em", "font-size": size, "text-anchor": anchor }, text);
}

/**
 * The source above the translation.
 * @param {Alignment} alignment
 * @param {number} width
 * @param {number} height
 * @param {number} size
 * @param {string} font
 */
function inRows(alignment, width, height, size, font) {
  const middles = alignment.sentences.map(({ words }) => spread(widthsOf(words, size, font), width));
  const labels = alignment.sentences.flatMap(({ title, words }, side) => [
    label(title, width / 2, side ? height - 12 : 12, TITLE_SIZE),
    ...words.map((word, at) => label(word, middles[side][at], side ? height - 42 : 42, size)),
  ]);
  const widest = (0.16 * width) / Math.max(8, ...middles.map(({ length }) => length));
  return [...ribbons(alignment, middles, [60, height - 60], widest, (x, y) => `${x},${y}`), ...labels];
}

/**
 * The source beside the translation, a word to a line.
 * @param {Alignment} alignment
 * @param {number} width
 * @param {number} height
 * @param {string} font
 */
function inColumns(alignment, width, height, font) {
  const [size, room] = [SIZES[1], Math.min(width, 640)];
  const widths = alignment.sentences.map(({ words }) => widthsOf(words, size, font));
  const margins = widths.map((each) => Math.min(0.38 * room, Math.max(...each)));
  const sides = [(width - room) / 2, (width + room) / 2];
  const ends = [sides[0] + margins[0], sides[1] - margins[1]];
  const middles = widths.map((each) =>
    each.map((_, at) => ROW + ((at + 0.5) * (height - ROW)) / each.length),
  );
  const labels = alignment.sentences.flatMap(({ title, words }, side) => [
    label(title, sides[side], 12, TITLE_SIZE, side ? "end" : "start"),
    ...words.map((word, at) => {
      const fitted = size * Math.min(1, (margins[side] - SPACE) / (widths[side][at] - SPACE));
      const x = ends[side] + (side ? SPACE : -SPACE) / 2;
      return label(word, x, middles[side][at], fitted, side ? "start" : "end");
    }),
  ]);
  return [...ribbons(alignment, middles, ends, 0.3 * ROW, (y, x) => `${x},${y}`), ...labels];
}

/**
 * In rows where both sentences fit the width, and otherwise in columns.
 * @param {Alignment} alignment
 * @param {string} font
 * @param {number} width
 * @param {number} [height]
 */
function drawing(alignment, font, width, height) {
  const sentences = alignment.sentences.map(({ words }) => words);
  const size = SIZES.find((each) => sentences.every((words) => sum(widthsOf(words, each, font)) <= width));
  height ??= size ? HEIGHT : ROW * (1 + Math.max(...sentences.map(({ length }) => length)));
  const parts = size
    ? inRows(alignment, width, height, size, font)
    : inColumns(alignment, width, height, font);
  return svg("svg", { width, height, "font-family": font, fill: "currentColor" }, ...parts);
}

/** @param {{ data: Alignment, parentElement: HTMLElement }} component */
export default function ({ data, parentElement }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".drawing"));
  const draw = () => root.replaceChildren(drawing(data, getComputedStyle(root).fontFamily, root.clientWidth));
  const watcher = new ResizeObserver(() => {
    if (root.firstElementChild?.getAttribute("width") !== String(root.clientWidth)) draw();
  });
  Reflect.get(root, "watcher")?.disconnect();
  Object.assign(root, { watcher, forSlide: drawing.bind(null, data) }); // see app/downloads.js
  draw();
  watcher.observe(root);
  return () => watcher.disconnect();
}

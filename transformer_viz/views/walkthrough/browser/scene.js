// What scenes are built from. Each token has a lane, along which its vectors flow from left to right.

const CAPTION_HEIGHT = 44;
const WIDEST_LANE = 42;
const SMALLEST_LABEL = 12; // pixels of lane that a label needs; in narrower lanes only some are written

class Scene {
  /** `followed` gives a token's index for each stack. */
  constructor(lesson, stage, followed) {
    const { words, colours, model } = lesson;
    Object.assign(this, { lesson, words, colours, model, followed, actors: [] });
    Object.assign(this, { width: stage.root.clientWidth, height: stage.root.clientHeight });
    this.font = getComputedStyle(stage.root).fontFamily;
    [this.first, this.last] = [model.stacks[0], model.stacks.at(-1)];
    const labels = Object.values(lesson.tokens)
      .flat()
      .map(({ label }) => textWidth(label, 15, this.font));
    this.labelWidth = clamp(56, Math.max(...labels) + 20, Math.max(96, 0.125 * this.width));
  }

  add(kind, id, properties) {
    this.actors.push({ kind, id, alpha: 1, ...properties });
  }

  /** `anchor` is 0 for text that starts at x, 0.5 for centred text and 1 for text that ends there. */
  text(id, text, x, y, properties = {}) {
    this.add("text", id, { text, x, y, size: 13, anchor: 0.5, style: "", ...properties });
  }

  /** The lanes of a stack's tokens. All lanes of a scene share one line of captions. */
  lanes(stack, top = CAPTION_HEIGHT, count = this.lesson.tokens[stack].length) {
    const room = this.height - top - 2;
    const pitch = Math.min(WIDEST_LANE, room / count);
    const start = top + (room - pitch * count) / 2;
    this.top = Math.min(this.top ?? Infinity, start);
    return {
      stack,
      pitch,
      rows: range(count),
      followed: this.followed[stack],
      thickness: pitch * 0.8,
      size: clamp(11, pitch * 0.62, 15),
      y: (row) => start + (row + 0.5) * pitch,
    };
  }

  /** Columns from `left` to `right`, as wide as their `shares`, with `gap` between them. */
  spread(shares, gap, left = this.labelWidth, right = this.width - 6) {
    const unit = (right - left - gap * (shares.length - 1)) / shares.reduce((sum, share) => sum + share);
    let x = left;
    return shares.map((share) => {
      const column = { x, w: share * unit, end: x + share * unit, middle: x + (share * unit) / 2 };
      x = column.end + gap;
      return column;
    });
  }

  /** Whether a row has room for text. Those in `wanted` always have, and their neighbours make way. */
  hasRoom(lanes, row, wanted = [lanes.followed]) {
    const every = Math.ceil(SMALLEST_LABEL / lanes.pitch);
    return wanted.includes(row) || (row % every === 0 && wanted.every((other) => Math.abs(row - other) >= every));
  }

  /** The tokens beside their lanes, which reach from `left` to `right`. Pointing at a lane follows its token. */
  tokens(lanes, { left = 0, right = this.width, x = this.labelWidth - 10, anchor = 1, ...options } = {}) {
    const { stack } = lanes;
    const { name = stack, lit = lanes.followed, dimmed = () => false } = options;
    this.lesson.tokens[stack].forEach(({ label, special }, row) => {
      const y = lanes.y(row);
      this.add("box", `lane.${name}.${row}`, {
        x: left,
        y,
        w: right - left,
        h: lanes.pitch,
        radius: 6,
        colour: this.colours.quiet,
        alpha: row === lit ? 0.13 : 0,
        follows: { [stack]: row },
      });
      if (!this.hasRoom(lanes, row, [lit])) return;
      this.text(`token.${name}.${row}`, label, x, y, {
        anchor,
        size: lanes.size,
        room: this.labelWidth - 12,
        from: `token.${stack}.${row}`,
        style: row === lit ? "token followed" : "token",
        alpha: dimmed(row) ? 0.25 : special && row !== lit ? 0.55 : 1,
      });
    });
  }

  caption(id, { middle, w, top = this.top }, title, note = "", style = "") {
    this.text(`title.${id}`, title, middle, top - 31, { style: `caption ${style}`, size: 14, room: w + 44 });
    if (note) this.text(`note.${id}`, note, middle, top - 14, { style: "note", size: 12, room: w + 44 });
  }

  numbersIn(tensor) {
    return fill(this.words.numbers, { count: tensor.length.toLocaleString("en") });
  }

  /** One vector in each lane. Columns that share a `reach` are drawn to one scale. */
  column(id, tensor, lanes, place, options) {
    const { role = "stream", title, note = this.numbersIn(tensor), from, delay, captioned = true } = options;
    const { reach = tensor.reach, thickness = lanes.thickness, lit = lanes.followed, dimmed = () => false } = options;
    const colour = this.colours[role];
    for (const row of lanes.rows) {
      const vector = tensor.at(row);
      this.add("vector", `${id}.${row}`, {
        x: place.x,
        y: lanes.y(row),
        w: place.w,
        h: thickness,
        colour,
        delay,
        whole: options.whole,
        from: `${from}.${row}`,
        bars: vector.numbers.map((value) => value / reach),
        strength: row === lit ? 1 : 0,
        alpha: dimmed(row) ? 0.2 : 1,
        reads: { token: this.lesson.tokens[lanes.stack][row].label, title, vector },
      });
      if (row === lanes.followed) this.reads = this.actors.at(-1).reads;
    }
    const vectors = this.actors.slice(-lanes.rows.length);
    if (captioned) this.caption(id, place, title, note, role);
    return { ...place, id, lanes, colour, thickness, vectors };
  }

  /** Ribbons from each vector of one column to its own in the next. `sign` says what happens on the way. */
  flow(source, target, sign = "", delay = 0, colour = source.colour) {
    const { lanes } = source;
    for (const row of lanes.rows) {
      this.add("ribbon", `flow.${source.id}.${target.id}.${row}`, {
        x: source.end,
        y: lanes.y(row),
        h: source.thickness * 0.7,
        colour,
        x2: target.x,
        y2: target.lanes.y(row),
        h2: target.thickness * 0.7,
        colour2: target.colour,
        alpha: row === lanes.followed ? 0.42 : 0.1,
        pulse: true,
        delay,
      });
    }
    if (sign) this.sign(source, target, sign);
  }

  sign(source, target, sign) {
    const y = source.lanes.y(source.lanes.followed);
    const style = sign.length > 1 ? "sign" : "sign operator";
    this.text(`sign.${source.id}.${target.id}`, sign, (source.end + target.x) / 2, y, {
      style,
      size: sign.length > 1 ? 12 : 17,
    });
  }

  /** A square of `[query, key]` numbers, with the followed query's row outlined. */
  matrix(id, tensor, box, { reach = 1, row, role = "query", ...properties } = {}) {
    const [rows, columns] = tensor.shape;
    const cells = reach === 1 ? tensor.numbers : tensor.numbers.map((value) => value / reach);
    this.add("matrix", id, {
      ...box,
      cells,
      columns,
      colour: this.colours[role],
      negative: this.colours.quiet,
      masked: 0,
      ...properties,
    });
    if (row === undefined) return;
    const h = box.h / rows;
    const y = box.y - box.h / 2 + (row + 0.5) * h - 0.5;
    this.add("outline", `${id}.row`, { x: box.x - 2, y, w: box.w + 3, h: h + 2, colour: this.colours.stream });
  }

  /** Places for `labels` written as running text, as large as fits in `room` pixels of height. */
  runningText(labels, room, lineHeight = 3.1) {
    const tries = [28, 24, 21, 19, 17, 15, 13, 11, 9, 7].map((size) => {
      const lines = this.wrapped(labels, size);
      return { size, lines, height: lines.length * size * lineHeight };
    });
    const fitting = tries.filter(({ height }) => height <= room);
    const { size, lines, height } =
      fitting.find(({ size, lines }) => size >= 19 && lines.length === 1) ?? fitting[0] ?? tries.at(-1);
    const places = lines.flatMap((line, at) => {
      const indent = (this.width - line.at(-1).x - line.at(-1).w) / 2;
      return line.map(({ x, w }) => ({ x: x + indent, w, y: (at + 0.4) * size * lineHeight, h: size * 1.55, size }));
    });
    return { places, height };
  }

  /** Lines of about equal length. */
  wrapped(labels, size) {
    const [gap, full] = [size * 0.3, this.width - 16];
    const widths = labels.map((label) =>
      clamp(size * 1.7, textWidth(label, size, this.font) + size * 0.8, this.width / 3),
    );
    const total = widths.reduce((sum, w) => sum + w + gap, 0);
    const limit = Math.min(full, total / Math.ceil(total / full) + Math.max(...widths));
    const lines = [[]];
    let x = 0;
    for (const w of widths) {
      if (x + w > limit) {
        lines.push([]);
        x = 0;
      }
      lines.at(-1).push({ x, w });
      x += w + gap;
    }
    return lines;
  }

  /** A token in running text. It has the ids of the token in its lane, so one turns into the other. */
  chip(name, label, { x, y, w, h, size }, { role = "stream", lit = false, follows, delay, from }) {
    const colour = this.colours[role];
    this.add("box", `lane.${name}`, {
      x,
      y,
      w,
      h,
      radius: size / 3.5,
      colour,
      alpha: lit ? 0.38 : 0.14,
      follows,
      delay,
    });
    this.text(`token.${name}`, label, x + w / 2, y, {
      size,
      room: w,
      style: lit ? "token followed" : "token",
      delay,
      from,
    });
  }
}

const SCENES = {}; // by the step's name; each fills a Scene

// Moves the picture from one scene to the next. A scene is a list of actors, each plain data with an id.
// An actor that is in both scenes glides, and its numbers change on the way. A new one grows out of the
// actor named in its `from`. Shapes go on a canvas; text is real text, above it.

const GLIDING = [
  "x",
  "y",
  "w",
  "h",
  "x2",
  "y2",
  "h2",
  "alpha",
  "strength",
  "size",
  "anchor",
  "value",
  "masked",
  "radius",
];
const BLENDING = ["colour", "colour2", "bars", "cells", "angles"];
const DRIFT = 70; // pixels that what comes or goes slides along

const eased = (share) => (share < 0.5 ? 4 * share ** 3 : 1 - (2 - 2 * share) ** 3 / 2);

function between(start, end, share) {
  if (share >= 1) return end;
  const now = { ...end };
  for (const name of GLIDING) {
    if (name in start && name in end) now[name] = start[name] + (end[name] - start[name]) * share;
  }
  for (const name of BLENDING) {
    const [old, wanted] = [start[name], end[name]];
    if (old && wanted && old !== wanted)
      now[name] = wanted.map((value, at) => value + ((old[at] ?? 0) - value) * (1 - share));
  }
  return now;
}

function faded(actor, shift) {
  return { ...actor, alpha: 0, x: actor.x + shift, ...("x2" in actor && { x2: actor.x2 + shift }) };
}

class Stage {
  constructor() {
    this.root = element("div", "stage");
    this.canvas = this.root.appendChild(element("canvas"));
    Object.assign(this, { actors: [], current: new Map(), texts: new Map(), endsAt: 0 });
  }

  /** `direction` is 1 on the way forward, −1 on the way back and 0 within a step. */
  show(actors, milliseconds, direction = 0) {
    const now = performance.now();
    const duration =
      milliseconds && !prefersStillness() ? Math.max(milliseconds, direction ? 0 : this.endsAt - now) : 0;
    const staying = new Map(actors.map((actor) => [actor.id, actor]));
    const leaving = [...this.current.values()].filter(({ id }) => !staying.has(id));
    const moves = [
      ...leaving.map((actor) => ({ start: actor, end: faded(actor, -DRIFT * direction), span: [0, 0.4] })),
      ...actors.map((actor) => this.entrance(actor, direction, staying)),
    ];
    Object.assign(this, { actors, endsAt: now + duration });
    cancelAnimationFrame(this.frame);
    const advance = () => {
      const progress = duration ? Math.min(1, (performance.now() - now) / duration) : 1;
      const placed = moves.map(({ start, end, span: [first, last] }) =>
        between(start, end, eased(clamp(0, (progress - first) / (last - first), 1))),
      );
      this.current = new Map(
        placed.filter(({ id, alpha }) => alpha > 0 || staying.has(id)).map((actor) => [actor.id, actor]),
      );
      this.paint(direction ? progress : 1);
      this.write();
      this.root.classList.toggle("moving", progress < 1);
      if (progress < 1) this.frame = requestAnimationFrame(advance);
    };
    advance();
  }

  /** Where an actor starts, and in which span of the change it moves. `delay`, from 0 to 1, puts it later. */
  entrance(end, direction, staying) {
    const present = this.current.get(end.id);
    if (!direction) return { start: present ?? faded(end, 0), end, span: [0, 1] };
    if (present) return { start: present, end, span: [0, 0.6] };
    const later = (first, length) => {
      const begins = first + 0.4 * (end.delay ?? 0);
      return [begins, Math.min(1, begins + length)];
    };
    const [parent, departing] = direction > 0 ? [staying.get(end.from), this.current.get(end.from)] : [];
    if (parent) return { start: faded(parent, 0), end, span: later(0.3, 0.4) };
    if (departing) return { start: { ...departing, alpha: 0.3 * end.alpha }, end, span: later(0.05, 0.55) };
    return { start: faded(end, end.kind === "ribbon" ? 0 : 0.3 * DRIFT * direction), end, span: later(0.3, 0.3) };
  }

  paint(progress) {
    const { canvas, root } = this;
    const [width, height] = [root.clientWidth, root.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, root.clientWidth, root.clientHeight);
    const ink = getComputedStyle(root)
      .color.match(/[\d.]+/g)
      ?.map(Number) ?? [128, 128, 128];
    const faintestFirst = [...this.current.values()].sort((one, other) => one.alpha - other.alpha);
    for (const kind of PAINTING_ORDER) {
      for (const actor of faintestFirst) {
        if (actor.kind !== kind || actor.alpha < 0.004) continue;
        pen.globalAlpha = actor.alpha;
        PAINTERS[kind](pen, actor, { progress, ink });
      }
    }
  }

  write() {
    for (const [id, node] of this.texts) {
      if (this.current.has(id)) continue;
      node.remove();
      this.texts.delete(id);
    }
    for (const actor of this.current.values()) {
      if (actor.kind !== "text") continue;
      if (!this.texts.has(actor.id)) this.texts.set(actor.id, this.root.appendChild(element("span")));
      const node = this.texts.get(actor.id);
      const text = actor.format ? actor.format(actor.value) : actor.text;
      if (node.textContent !== text) node.textContent = text;
      node.className = actor.style;
      node.style.cssText = `transform: translate(${actor.x}px, ${actor.y}px) translate(${-100 * actor.anchor}%, -50%);
        font-size: ${actor.size}px; opacity: ${actor.alpha}; max-width: ${actor.room ?? 2000}px`;
    }
  }

  /** The last actor under the pointer that has `property`. */
  under(event, property) {
    const { left, top } = this.root.getBoundingClientRect();
    const zoom = Number(this.root.style.zoom) || 1;
    const [across, down] = [(event.clientX - left) / zoom, (event.clientY - top) / zoom];
    return this.actors.findLast(
      ({ x, y, w, h, [property]: has }) => has && across >= x && across <= x + w && Math.abs(down - y) <= h / 2 + 1,
    );
  }
}

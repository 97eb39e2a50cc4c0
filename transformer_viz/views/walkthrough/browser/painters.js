// How each kind of actor is drawn. `x` is its left edge and `y` its middle.
// Colours are mid-tones, which read on a light page and on a dark one.

const BAR_PITCH = 3.6;

function roundedBox(pen, { x, y, w, h }, radius) {
  pen.beginPath();
  pen.roundRect(x, y - h / 2, Math.max(w, 0), Math.max(h, 0), Math.max(radius, 0));
}

const PAINTERS = {
  box(pen, box) {
    roundedBox(pen, box, box.radius);
    pen.fillStyle = rgb(box.colour);
    pen.fill();
  },

  /** From (x, y) to (x2, y2), `h` thick at first and `h2` at last. While the scene arrives, a pulse runs along it. */
  ribbon(pen, { x, y, h, x2, y2, h2, colour, colour2, pulse }, { progress }) {
    const middle = (x + x2) / 2;
    const slant = Math.min(1.5, Math.abs(y2 - y) / Math.max(1, x2 - x)) * Math.sign(y2 - y) * (h + h2) * 0.3;
    pen.beginPath();
    pen.moveTo(x, y - h / 2);
    pen.bezierCurveTo(middle + slant, y - h / 2, middle + slant, y2 - h2 / 2, x2, y2 - h2 / 2);
    pen.lineTo(x2, y2 + h2 / 2);
    pen.bezierCurveTo(middle - slant, y2 + h2 / 2, middle - slant, y + h / 2, x, y + h / 2);
    const shades = pen.createLinearGradient(x, 0, x2, 0);
    shades.addColorStop(0, rgb(colour));
    shades.addColorStop(1, rgb(colour2));
    pen.fillStyle = shades;
    pen.fill();
    if (pulse && progress < 1) {
      const glow = pen.createLinearGradient(x + (3 * progress - 2) * (x2 - x), 0, x + (3 * progress - 1) * (x2 - x), 0);
      [0, 1, 0].forEach((opacity, at) => glow.addColorStop(at / 2, rgb(colour2, opacity)));
      Object.assign(pen, { fillStyle: glow, globalAlpha: Math.min(1, 2 * pen.globalAlpha) });
      pen.fill();
    }
  },

  /** A bar for each number, as many as fit or, if the vector is `whole`, all. */
  vector(pen, vector, { ink }) {
    const { x, y, w, h, bars, colour, strength } = vector;
    roundedBox(pen, vector, Math.min(4, h / 3));
    pen.fillStyle = rgb(colour, 0.09 + 0.08 * strength);
    pen.fill();
    const margin = Math.min(3, w / 12);
    const count = vector.whole ? bars.length : clamp(1, Math.floor((w - 2 * margin) / BAR_PITCH), bars.length);
    const pitch = (w - 2 * margin) / count;
    pen.beginPath();
    for (let at = 0; at < count; at++) {
      const height = clamp(-1, bars[at], 1) * h * 0.46;
      pen.rect(x + margin + (at + 0.14) * pitch, y - Math.max(height, 0) - 0.3, pitch * 0.72, Math.abs(height) + 0.6);
    }
    const bolder = colour.map((channel, at) => 0.8 * channel + 0.2 * ink[at]); // thin bars need the contrast
    pen.fillStyle = rgb(bolder, 0.62 + 0.38 * strength);
    pen.fill();
  },

  /** `cells` run from −1 to 1. `masked`, from 0 to 1, greys out those above the diagonal. */
  matrix(pen, matrix) {
    const { x, y, w, h, cells, columns, colour, negative, masked = 0 } = matrix;
    const [across, down, opacity] = [w / columns, h / (cells.length / columns), pen.globalAlpha];
    const gap = across > 7 ? 1 : 0;
    roundedBox(pen, matrix, 2);
    pen.fillStyle = rgb(negative, 0.07);
    pen.fill();
    const [above, below] = [rgb(colour), rgb(negative)];
    cells.forEach((cell, at) => {
      const [row, column] = [Math.floor(at / columns), at % columns];
      const value = column > row ? cell * (1 - masked) - 0.16 * masked : cell;
      if (Math.abs(value) < 0.01) return;
      pen.globalAlpha = opacity * Math.min(1, Math.abs(value)) ** 0.75;
      pen.fillStyle = value > 0 ? above : below;
      pen.fillRect(x + column * across, y - h / 2 + row * down, across - gap, down - gap);
    });
  },

  outline(pen, box) {
    roundedBox(pen, box, 3);
    Object.assign(pen, { strokeStyle: rgb(box.colour), lineWidth: 1.5 });
    pen.stroke();
  },

  /** A row of clock hands. */
  dials(pen, { x, y, w, h, angles, colour }) {
    const [pitch, radius] = [w / angles.length, Math.min(w / angles.length, h) / 2];
    Object.assign(pen, { fillStyle: rgb(colour, 0.18), strokeStyle: rgb(colour), lineWidth: 1.8, lineCap: "round" });
    angles.forEach((angle, at) => {
      const centre = x + (at + 0.5) * pitch;
      pen.beginPath();
      pen.arc(centre, y, radius, 0, 2 * Math.PI);
      pen.fill();
      pen.beginPath();
      pen.moveTo(centre, y);
      pen.lineTo(centre + 0.85 * radius * Math.sin(angle), y - 0.85 * radius * Math.cos(angle));
      pen.stroke();
    });
  },

  /** An arrow that hops from (x, y) to (x2, y), `h` high. */
  hop(pen, { x, y, x2, h, colour }) {
    Object.assign(pen, { strokeStyle: rgb(colour), fillStyle: rgb(colour), lineWidth: 1.5 });
    pen.beginPath();
    pen.moveTo(x, y);
    pen.bezierCurveTo(x, y - 1.3 * h, x2, y - 1.3 * h, x2, y - 4);
    pen.stroke();
    pen.beginPath();
    [
      [-3.5, -6],
      [3.5, -6],
      [0, 0],
    ].forEach(([right, down]) => pen.lineTo(x2 + right, y + down));
    pen.fill();
  },
};
const PAINTING_ORDER = ["box", "ribbon", "vector", "dials", "matrix", "outline", "hop"];

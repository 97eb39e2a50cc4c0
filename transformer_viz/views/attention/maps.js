// What open_head.js and grid.js share. page_grid.py joins the three into one module.

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** `wording` with `values` in its {fields}. */
function fill(wording, values) {
  return wording.replace(/\{(\w+)\}/g, (_, field) => values[field]);
}

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** A picture in one colour. Its painter sets each pixel's opacity. */
function clearImage(width, height, colour) {
  const image = new ImageData(width, height);
  new Uint32Array(image.data.buffer).fill(new Uint32Array(Uint8Array.of(...colour, 0).buffer)[0]);
  return image;
}

/** Keeps the canvas in main memory: a GPU layer for each of many small ones costs more than painting them. */
function contextOf(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d", { willReadFrequently: true });
}

/** The weights, as bytes laid out [layer][head][query][key]. */
class Maps {
  constructor({ weights, queries, keys, heads }) {
    Object.assign(this, { bytes: bytesOf(weights), queries: queries.length, keys: keys.length, heads });
  }

  row({ layer, head }, query) {
    const start = ((layer * this.heads + head) * this.queries + query) * this.keys;
    return this.bytes.subarray(start, start + this.keys);
  }

  meanRow(tiles, query) {
    const mean = new Float32Array(this.keys);
    for (const tile of tiles) this.row(tile, query).forEach((byte, key) => (mean[key] += byte / tiles.length));
    return mean;
  }
}

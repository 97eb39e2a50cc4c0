// The numbers that arrays.py packs.

const TALLEST_SHARE = 0.98; // of a column's bars fit their row; a few huge ones would flatten the rest

class Tensor {
  /** `length` is that of a whole vector, of which only the first numbers may be here. */
  constructor(numbers, shape, length = shape.at(-1)) {
    Object.assign(this, { numbers, shape, length, parts: [] });
  }

  static unpack({ base64, type, shape, length }) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const numbers =
      type === "uint8" ? new Float32Array(bytes).map((byte) => byte / 255) : new Float32Array(bytes.buffer);
    return new Tensor(numbers, shape, length);
  }

  /** One index along the first axis. */
  at(index) {
    const size = this.numbers.length / this.shape[0];
    const numbers = this.numbers.subarray(index * size, (index + 1) * size);
    return (this.parts[index] ??= new Tensor(numbers, this.shape.slice(1), this.length));
  }

  get largest() {
    return (this.knownLargest ??= this.numbers.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-9));
  }

  /** The size of number that fills a row. */
  get reach() {
    if (this.knownReach === undefined) {
      const sizes = this.numbers.map(Math.abs).filter(Boolean).sort();
      this.knownReach = sizes[Math.floor(TALLEST_SHARE * sizes.length)] ?? 1;
    }
    return this.knownReach;
  }
}

/** `data` with a Tensor in place of each packed one. */
function unpacked(data) {
  if (data === null || typeof data !== "object") return data;
  if (Array.isArray(data)) return data.map(unpacked);
  if ("base64" in data) return Tensor.unpack(data);
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, unpacked(value)]));
}

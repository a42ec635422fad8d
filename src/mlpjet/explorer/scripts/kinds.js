// What each kind of node of the portable graph computes, for one sample. graph/nodes.py defines them.
// Each takes a node, its operands and its output, and returns the function that fills the output.

/** Abramowitz and Stegun, 7.1.26: as exact as float32. */
function erf(x) {
  const t = 1 / (1 + 0.3275911 * Math.abs(x));
  const series =
    t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.sign(x) * (1 - series * Math.exp(-x * x));
}

const POINTWISE = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  negative: (a) => -a,
  absolute: (a) => Math.abs(a),
  maximum: (a, b) => Math.max(a, b),
  minimum: (a, b) => Math.min(a, b),
  sqrt: (a) => Math.sqrt(a),
  exp: (a) => Math.exp(a),
  log: (a) => Math.log(a),
  tanh: (a) => Math.tanh(a),
  erf,
  sin: (a) => Math.sin(a),
  cos: (a) => Math.cos(a),
  floor: (a) => Math.floor(a),
  greater: (a, b) => +(a > b),
  greater_equal: (a, b) => +(a >= b),
  equal: (a, b) => +(a === b),
  isnan: (a) => +Number.isNaN(a),
  where: (a, b, c) => (a !== 0 ? b : c),
};

/** Its operands are as long as its output. */
function pointwise(formula) {
  return (_, [a, b = a, c = a], y) =>
    () => {
      for (let i = 0; i < y.length; i++) y[i] = formula(a[i], b[i], c[i]);
    };
}

/** Add `count` items of `x`, each times its row of `weights`, to `sums`. */
function accumulate(sums, x, start, count, weights, firstRow) {
  const units = sums.length;
  for (let i = 0; i < count; i++) {
    const value = x[start + i];
    if (value === 0) continue;
    const row = (firstRow + i) * units;
    for (let unit = 0; unit < units; unit++) sums[unit] += value * weights[row + unit];
  }
}

function dense({ settings: { weights, bias } }, [x], y) {
  const sums = new Float64Array(y.length);
  return () => {
    sums.set(bias);
    accumulate(sums, x, 0, x.length, weights, 0);
    y.set(sums);
  };
}

/** Call `visit(start, count, firstRow)` for each line of a convolution's window that is in the image. */
export function windowLines({ shape, settings }, [height, width, channels], position, visit) {
  const [sizeY, sizeX] = settings.weights.shape;
  const top = Math.floor(position / shape[1]) * settings.stride[0] - settings.padding[0];
  const left = (position % shape[1]) * settings.stride[1] - settings.padding[1];
  const first = Math.max(0, -left);
  const count = (Math.min(sizeX, width - left) - first) * channels;
  for (let line = Math.max(0, -top); line < Math.min(sizeY, height - top); line++) {
    visit(((top + line) * width + left + first) * channels, count, (line * sizeX + first) * channels);
  }
}

function convolve(node, [x], y, [source]) {
  const { weights, bias } = node.settings;
  const sums = new Float64Array(bias.length);
  const add = (start, count, firstRow) => accumulate(sums, x, start, count, weights, firstRow);
  return () => {
    for (let position = 0; position < y.length / bias.length; position++) {
      sums.set(bias);
      windowLines(node, source.shape, position, add);
      y.set(sums, position * bias.length);
    }
  };
}

function pool({ shape, settings: { size, stride, largest } }, [x], y, [source]) {
  const [, width, channels] = source.shape;
  return () => {
    for (let i = 0; i < y.length; i++) {
      const position = Math.floor(i / channels);
      const corner = Math.floor(position / shape[1]) * stride[0] * width + (position % shape[1]) * stride[1];
      let result = largest ? -Infinity : 0;
      for (let down = 0; down < size[0]; down++) {
        for (let across = 0; across < size[1]; across++) {
          const value = x[(corner + down * width + across) * channels + (i % channels)];
          result = largest ? Math.max(result, value) : result + value;
        }
      }
      y[i] = largest ? result : result / (size[0] * size[1]);
    }
  };
}

function alongLastAxis(change) {
  return ({ shape, settings }, [x], y) =>
    () => {
      const width = shape.at(-1);
      for (let at = 0; at < y.length; at += width) y.set(change(x.subarray(at, at + width), settings), at);
    };
}

const total = (values) => values.reduce((sum, value) => sum + value, 0);

export function argmax(values) {
  return values.reduce((best, value, place) => (value > values[best] ? place : best), 0);
}

function normalize(x, { epsilon }) {
  const mean = total(x) / x.length;
  const variance = x.reduce((sum, value) => sum + (value - mean) ** 2, 0) / x.length;
  return x.map((value) => (value - mean) / Math.sqrt(variance + epsilon));
}

function softmax(x) {
  const largest = x[argmax(x)];
  const powers = x.map((value) => Math.exp(value - largest));
  const sum = total(powers);
  return powers.map((power) => power / sum);
}

function search({ settings: { knots, starts } }, [x], y) {
  return () => {
    for (let i = 0; i < y.length; i++) {
      let [low, high] = [starts[i], starts[i + 1]];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (knots[middle] <= x[i]) low = middle + 1;
        else high = middle;
      }
      y[i] = low - starts[i];
    }
  };
}

function lookup({ settings: { table } }, [x], y) {
  const width = y.length / x.length;
  return () => {
    for (let i = 0; i < y.length; i++) y[i] = table[x[Math.floor(i / width)] * width + (i % width)];
  };
}

const codesOf = ({ spellings, codes }) => new Map(spellings.map((spelling, i) => [spelling, codes[i]]));

function match({ settings }, [text], y) {
  const codes = codesOf(settings);
  return () => y.fill(codes.get(text[0].trim()) ?? settings.default);
}

function words({ settings }, [text], y) {
  const codes = codesOf(settings);
  return () => {
    y.fill(0);
    for (const piece of text[0].split(/\s+/)) if (codes.has(piece)) y[codes.get(piece)] = 1;
  };
}

function copy(_, [x], y) {
  return () => y.set(x);
}

export function isPointwise(kind) {
  return kind in POINTWISE;
}

export const KINDS = {
  ...Object.fromEntries(Object.entries(POINTWISE).map(([name, formula]) => [name, pointwise(formula)])),
  cast: copy,
  reshape: copy,
  take:
    ({ settings }, [x], y) =>
    () =>
      settings.places.forEach((place, i) => (y[i] = x[place])),
  concatenate: (_, parts, y) => () => parts.reduce((at, part) => (y.set(part, at), at + part.length), 0),
  dense,
  convolve,
  pool,
  normalize: alongLastAxis(normalize),
  softmax: alongLastAxis(softmax),
  argmax:
    (_, [x], y) =>
    () =>
      y.fill(argmax(x)),
  lookup,
  search,
  match,
  words,
};

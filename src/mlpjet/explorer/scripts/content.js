// What Python put in the page: see content.py.

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint16: Uint16Array,
  uint8: Uint8Array,
};

function decode({ dtype, shape, data }) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return Object.assign(new ARRAYS[dtype](bytes.buffer), { shape });
}

export const content = JSON.parse(document.getElementById("content").textContent, (_, value) =>
  value?.dtype && typeof value.data === "string" ? decode(value) : value,
);
export const graph = content.graph;
export const examples = content.examples;

export function sizeOf(shape) {
  return shape.reduce((product, side) => product * side, 1);
}

/** A sample has a text or an array of numbers for each input of the graph. */
export function exampleSample(example) {
  return examples.inputs.map((values) => {
    if (Array.isArray(values)) return values[example];
    const size = values.length / examples.count;
    return Float64Array.from(values.subarray(example * size, (example + 1) * size));
  });
}

export function copySample(sample) {
  return sample.map((value) => value.slice());
}

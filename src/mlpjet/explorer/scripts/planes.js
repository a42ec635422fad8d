// Grey pictures as `{values, width, height}`, and the few operations that framing a drawing needs.

export function plane(width, height, valueAt) {
  const values = new Float32Array(width * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) values[y * width + x] = valueAt(x, y);
  return { values, width, height };
}

export const at = ({ values, width, height }, x, y) =>
  x < 0 || y < 0 || x >= width || y >= height ? 0 : values[y * width + x];
export const mapped = (image, change) => ({ ...image, values: image.values.map(change) });
export const strongest = ({ values }) => values.reduce((most, value) => Math.max(most, value), 0);
export const median = (values) => values.toSorted()[values.length >> 1];

/** Run `lineAt(line, place)` along the rows and then along the columns, each time transposing. */
function separably(image, width, height, lineAt) {
  const pass = (source, length) => {
    const values = new Float32Array(source.height * length);
    for (let y = 0; y < source.height; y++) {
      const line = source.values.subarray(y * source.width, (y + 1) * source.width);
      for (let x = 0; x < length; x++) values[x * source.height + y] = lineAt(line, x, length);
    }
    return { values, width: source.height, height: length };
  };
  return pass(pass(image, width), height);
}

/** Each new pixel is the mean of the area that it covers, or of one old pixel's area if it is smaller. */
export function resized(image, width, height) {
  return separably(image, width, height, (line, place, length) => {
    const step = line.length / length;
    const [middle, reach] = [(place + 0.5) * step, Math.max(step, 1) / 2];
    const [start, end] = [Math.max(0, middle - reach), Math.min(line.length, middle + reach)];
    let sum = 0;
    for (let i = Math.floor(start); i < end; i++)
      sum += line[i] * (Math.min(i + 1, end) - Math.max(i, start));
    return sum / (end - start);
  });
}

export function zoomed(image, factor) {
  const side = (length) => Math.max(1, Math.round(length * factor));
  return resized(image, side(image.width), side(image.height));
}

/** Spread what is light by `reach` pixels each way or, if `reach` is negative, what is dark. */
export function grown(image, reach) {
  const [sign, steps] = [Math.sign(reach) || 1, Math.abs(reach)];
  return separably(image, image.width, image.height, (line, place) => {
    let most = -Infinity;
    for (let i = Math.max(0, place - steps); i <= Math.min(line.length - 1, place + steps); i++) {
      most = Math.max(most, sign * line[i]);
    }
    return sign * most;
  });
}

/** The box round the stronger ink, with a margin. */
export function cropped(ink, margin = 0) {
  const least = 0.25 * strongest(ink);
  let [left, right, top, bottom] = [ink.width, 0, ink.height, 0];
  ink.values.forEach((value, i) => {
    if (value <= least) return;
    const [x, y] = [i % ink.width, Math.floor(i / ink.width)];
    [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), y];
  });
  const [width, height] = [right - left + 1 + 2 * margin, bottom - top + 1 + 2 * margin];
  return plane(width, height, (x, y) => at(ink, left + x - margin, top + y - margin));
}

/** The connected pieces of the pixels above `least`, each as a list of places. */
export function pieces({ values, width }, least) {
  const [seen, found] = [new Uint8Array(values.length), []];
  for (let start = 0; start < values.length; start++) {
    if (seen[start] || values[start] <= least) continue;
    const piece = [start];
    seen[start] = 1;
    for (const place of piece) {
      for (let near = 0; near < 9; near++) {
        const across = (near % 3) - 1;
        const [x, next] = [(place % width) + across, place + across + (Math.floor(near / 3) - 1) * width];
        if (x < 0 || x >= width || seen[next] || !(values[next] > least)) continue;
        seen[next] = 1;
        piece.push(next);
      }
    }
    found.push(piece);
  }
  return found;
}

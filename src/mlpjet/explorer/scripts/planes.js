// Grey pictures as `{values, width, height}`, and the few operations that framing a drawing needs.

export function plane(width, height, valueAt) {
  const values = new Float32Array(width * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) values[y * width + x] = valueAt(x, y);
  return { values, width, height };
}

export const at = ({ values, width, height }, x, y) =>
  x < 0 || y < 0 || x >= width || y >= height ? 0 : values[y * width + x];
export const mapped = (image, change) => ({ ...image, values: image.values.map(change) });

export const median = (values) => values.toSorted()[values.length >> 1];

// What runs on the whole pad at every stroke is written as plain loops, which are several times as fast.
export function strongest({ values }) {
  let most = 0;
  for (let i = 0; i < values.length; i++) if (values[i] > most) most = values[i];
  return most;
}

/** Change the rows and then the columns. `fill(line, values, start, step, length)` writes one, transposed. */
function separably(image, width, height, fill) {
  const pass = (source, length) => {
    const values = new Float32Array(source.height * length);
    for (let y = 0; y < source.height; y++) {
      fill(
        source.values.subarray(y * source.width, (y + 1) * source.width),
        values,
        y,
        source.height,
        length,
      );
    }
    return { values, width: source.height, height: length };
  };
  return pass(pass(image, width), height);
}

/** Each new pixel is the mean of the area that it covers, or of one old pixel's area if it is smaller. */
export function resized(image, width, height) {
  return separably(image, width, height, (line, values, start, step, length) => {
    const ratio = line.length / length;
    const reach = Math.max(ratio, 1) / 2;
    for (let place = 0; place < length; place++) {
      const from = Math.max(0, (place + 0.5) * ratio - reach);
      const to = Math.min(line.length, (place + 0.5) * ratio + reach);
      let sum = 0;
      for (let i = Math.floor(from); i < to; i++) sum += line[i] * (Math.min(i + 1, to) - Math.max(i, from));
      values[start + place * step] = sum / (to - from);
    }
  });
}

export function zoomed(image, factor) {
  const side = (length) => Math.max(1, Math.round(length * factor));
  return resized(image, side(image.width), side(image.height));
}

/** Spread what is light by `reach` pixels each way or, if `reach` is negative, what is dark. */
export function grown(image, reach) {
  const [sign, steps] = [Math.sign(reach) || 1, Math.abs(reach)];
  return separably(image, image.width, image.height, (line, values, start, step, length) => {
    for (let place = 0; place < length; place++) {
      let most = -Infinity;
      for (let i = Math.max(0, place - steps); i <= Math.min(length - 1, place + steps); i++) {
        if (sign * line[i] > most) most = sign * line[i];
      }
      values[start + place * step] = sign * most;
    }
  });
}

/** The box round the stronger ink, with a margin. */
export function cropped(ink, margin = 0) {
  const least = 0.25 * strongest(ink);
  let [left, right, top, bottom] = [ink.width, 0, ink.height, 0];
  for (let y = 0; y < ink.height; y++) {
    for (let x = 0; x < ink.width; x++) {
      if (ink.values[y * ink.width + x] <= least) continue;
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = y;
    }
  }
  const [width, height] = [right - left + 1 + 2 * margin, bottom - top + 1 + 2 * margin];
  const values = new Float32Array(width * height);
  for (let y = top; y <= bottom; y++) {
    const line = ink.values.subarray(y * ink.width + left, y * ink.width + right + 1);
    values.set(line, (y - top + margin) * width + margin);
  }
  return { values, width, height };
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

// Colours and small pictures. The palette is Okabe and Ito's, which readers with colour blindness tell apart.
// Strength is shown as opacity, so the same paint suits the light and the dark page.

import { content } from "./content.js";
import { el } from "./dom.js";

export const POSITIVE = [232, 125, 10];
export const NEGATIVE = [38, 139, 218];
const SERIES = [NEGATIVE, POSITIVE, [0, 158, 115], [204, 121, 167], [200, 180, 20], [128, 128, 140]];
export const MOST_SERIES = SERIES.length;
// Only a decision surface needs more. Its regions also differ by place.
const COLOURS = [
  ...SERIES,
  [136, 34, 85],
  [136, 204, 238],
  [81, 64, 186],
  [17, 119, 51],
  [221, 204, 119],
  [170, 68, 153],
];

export const seriesRgb = (place) => COLOURS[place % COLOURS.length];
export const seriesColour = (place) => `rgb(${seriesRgb(place).join(" ")})`;

/** To the power of 3/4, which keeps weak values visible. Roots are faster than a power. */
function opacity(share) {
  const root = Math.sqrt(Math.min(1, Math.abs(share) || 0));
  return root * Math.sqrt(root);
}

/** Orange for a share up to 1, blue for one down to -1. */
export function signColour(share) {
  return `rgb(${(share < 0 ? NEGATIVE : POSITIVE).join(" ")} / ${opacity(share).toFixed(2)})`;
}

export function canvas(width, height, attributes = {}) {
  return el("canvas", { width, height, ...attributes });
}

/** `write(pixel, data, at)` sets the four bytes of one pixel. */
export function paint(target, write) {
  const image = new ImageData(target.width, target.height);
  for (let pixel = 0; pixel < image.data.length / 4; pixel++) write(pixel, image.data, 4 * pixel);
  target.getContext("2d").putImageData(image, 0, 0);
  return target;
}

export function tint(data, at, colour, alpha) {
  for (let channel = 0; channel < 3; channel++) data[at + channel] = colour[channel];
  data[at + 3] = 255 * alpha;
}

export function paintSigned(target, shareAt) {
  return paint(target, (pixel, data, at) => {
    const share = shareAt(pixel);
    if (share) tint(data, at, share < 0 ? NEGATIVE : POSITIVE, opacity(share));
  });
}

/** `levelAt` gives 0 for black and 1 for white. Three or four channels are colours; others are averaged. */
export function paintLevels(target, channels, levelAt) {
  return paint(target, (pixel, data, at) => {
    if (channels === 3 || channels === 4) {
      for (let channel = 0; channel < 3; channel++)
        data[at + channel] = 255 * levelAt(pixel * channels + channel);
    } else {
      let sum = 0;
      for (let channel = 0; channel < channels; channel++) sum += levelAt(pixel * channels + channel);
      data.fill((255 * sum) / channels, at, at + 3);
    }
    data[at + 3] = 255;
  });
}

/** One of the model's input images. */
export function paintPicture(pixels, target = canvas(content.picture.width, content.picture.height)) {
  const { channels, low, high } = content.picture;
  return paintLevels(target, channels, (i) => (pixels[i] - low) / (high - low));
}

export function legend(entries) {
  const swatch = (colour) => el("i", { style: { background: colour } });
  return el(
    "p.legend",
    {},
    entries.map(([colour, text]) => el("span", {}, swatch(colour), text)),
  );
}

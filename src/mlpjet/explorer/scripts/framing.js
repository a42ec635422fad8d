// Makes a drawing or a dropped picture look like the training images, as images/subject.py describes them.

import { content } from "./content.js";
import { clamp, range } from "./format.js";
import { at, cropped, grown, mapped, median, pieces, plane, resized, strongest, zoomed } from "./planes.js";

const form = content.picture;
const FINE_BOX = 80; // strokes are thickened or thinned at this size
const LEAST_CONTRAST = 0.06;

const channelOf = ({ data, width, height }, channel) =>
  plane(width, height, (x, y) => data[4 * (y * width + x) + channel] / 255);

/** Grey levels, from 0 at the level `from` to 1 at the level `to`. */
export function greyOf({ data, width, height }, from = 0, to = 1) {
  const values = new Float32Array(width * height);
  for (let i = 0; i < values.length; i++) {
    const level = (0.299 * data[4 * i] + 0.587 * data[4 * i + 1] + 0.114 * data[4 * i + 2]) / 255;
    values[i] = Math.min(Math.max((level - from) / (to - from), 0), 1);
  }
  return { values, width, height };
}

/** The model's input, from a grey plane or from red, green and blue ones. */
function pixelsOf(planes) {
  const { width, height, channels, low, high } = form;
  const small = planes.map((each) => resized(each, width, height).values);
  return new Float64Array(width * height * channels).map((_, i) => {
    const level =
      i % channels === 3 && channels === 4
        ? 1
        : small[(i % channels) % small.length][Math.floor(i / channels)];
    return low + level * (high - low);
  });
}

/** The picture as it is, stretched to the model's size. */
export function plainPixels(image) {
  const colour = form.channels === 3 || form.channels === 4;
  return pixelsOf(colour ? range(3).map((channel) => channelOf(image, channel)) : [greyOf(image)]);
}

/** Ink, from 0 to 1, as the model's input: sized and centred if the training images were. */
export function framedPixels(ink) {
  const { background, ink: full, centring } = form.subject;
  const drawn = centring && strongest(ink) > LEAST_CONTRAST ? placed(fitted(ink)) : ink;
  return pixelsOf([mapped(drawn, (value) => background + value * (full - background))]);
}

/** A stroke's area over half the length of its outline is its width. */
function strokeWidth(ink) {
  let [area, outline] = [0, 0];
  for (let y = 0; y <= ink.height; y++) {
    for (let x = 0; x <= ink.width; x++) {
      const here = at(ink, x, y);
      area += here;
      outline += Math.sqrt((here - at(ink, x - 1, y)) ** 2 + (here - at(ink, x, y - 1)) ** 2);
    }
  }
  return (2 * area) / outline;
}

function fitted(ink) {
  const { box, stroke_range: usual } = form.subject;
  let mark = cropped(ink);
  mark = zoomed(mark, FINE_BOX / Math.max(mark.width, mark.height));
  const stroke = strokeWidth(mark);
  const wanted = clamp(stroke, ...usual.map((width) => (width * FINE_BOX) / box));
  const reach = Math.round(clamp((wanted - stroke) / 2, -FINE_BOX / 25, FINE_BOX / 12));
  const changed = grown(cropped(mark, Math.abs(reach)), reach);
  if (strongest(changed) > 0.5) mark = cropped(changed);
  const { width, height } = mark;
  mark = zoomed(mark, Math.min(box / Math.max(width, height), form.width / width, form.height / height));
  const full = strongest(mark);
  return mapped(mark, (value) => value / full);
}

/** Shifts by whole pixels, which keeps the mark sharp, and never off the image. */
function placed(mark) {
  const { centring, centre } = form.subject;
  let [across, down] = [(mark.width - 1) / 2, (mark.height - 1) / 2];
  if (centring === "mass") {
    const moment = (arm) => mark.values.reduce((sum, value, i) => sum + value * arm(i), 0);
    across = moment((i) => i % mark.width) / moment(() => 1);
    down = moment((i) => Math.floor(i / mark.width)) / moment(() => 1);
  }
  const left = clamp(Math.round(centre[1] - across), 0, form.width - mark.width);
  const top = clamp(Math.round(centre[0] - down), 0, form.height - mark.height);
  return plane(form.width, form.height, (x, y) => at(mark, x - left, y - top));
}

const onEdge = ({ width, height }, i) =>
  i < width || i >= width * (height - 1) || i % width === 0 || i % width === width - 1;

/** The level of a picture's border, which is its background. */
export const borderLevel = (grey) => median(grey.values.filter((_, i) => onEdge(grey, i)));

/** How far each pixel stands out from the paper round it, whatever the light and whichever is darker. */
function contrastOf(grey) {
  const reach = Math.ceil(0.12 * Math.max(grey.width, grey.height));
  const middle = median(grey.values);
  const lighterInk =
    borderLevel(grey) < 0.6 && grey.values.reduce((sum, v) => sum + (v - middle) ** 3, 0) > 0;
  const page = lighterInk && middle < 0.5 ? mapped(grey, (value) => 1 - value) : grey;
  // A closing fills in whatever is dark and narrow. Shadows are wide.
  const paper = grown(grown(page, reach), -reach).values;
  const contrast = mapped(page, (value, i) => (paper[i] - value) / Math.max(paper[i], 0.3));
  const grain = median(contrast.values);
  const ruled = range(grey.height).map((y) => {
    const row = contrast.values.subarray(y * grey.width, (y + 1) * grey.width);
    return row.toSorted()[Math.floor(grey.width / 5)];
  });
  // A ruled line is a thin row that is dark all the way across. In a tight crop, thick strokes are so too.
  const thin = Math.ceil(grey.height / 60);
  const isRule = (y) =>
    ruled[y] > 2 * Math.max(grain, ruled[y - thin] ?? 0, ruled[y + thin] ?? 0) && grey.height > 100;
  const floors = ruled.map((level, y) => (isRule(y) ? level : grain));
  return mapped(contrast, (value, i) => Math.max(0, value - floors[Math.floor(i / grey.width)]));
}

/** The ink of a scan or photo, without its paper, shadows and specks. */
export function liftInk(grey) {
  const contrast = contrastOf(grey);
  const weighed = pieces(contrast, Math.max(0.3 * strongest(contrast), LEAST_CONTRAST)).map((places) => {
    const mass = places.reduce((sum, i) => sum + contrast.values[i], 0);
    const border = places.filter((i) => onEdge(grey, i)).length / (2 * (grey.width + grey.height));
    // A mark may touch the edge, but what runs along much of it is the table under the paper.
    return { places, mass: border > 0.4 ? 0 : border ? mass / 10 : mass };
  });
  const heaviest = weighed.reduce((most, { mass }) => Math.max(most, mass), 0);
  const kept = weighed.filter(({ mass }) => mass > 0.1 * heaviest).flatMap(({ places }) => places);
  const full = median(Float32Array.from(kept, (i) => contrast.values[i]));
  const ink = mapped(contrast, () => 0);
  for (const i of kept) ink.values[i] = Math.min(1, contrast.values[i] / full);
  return ink;
}

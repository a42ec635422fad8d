// The input of an image model: draw, or drop, paste or choose a picture.

import { content } from "./content.js";
import { button, chooser, el, section } from "./dom.js";
import { examplePicker } from "./examples.js";
import { clamp } from "./format.js";
import { borderLevel, framedPixels, greyOf, liftInk, plainPixels } from "./framing.js";
import { createPad } from "./pad.js";
import { canvas, paintPicture } from "./paint.js";
import { editSample, loadSample, on, state } from "./state.js";

const form = content.picture;
const PAD_SIDE = 280;
const PHOTO_SIDE = 320;
const WHITES = [1, 16, 255];

const greyColour = (level) =>
  `rgb(${Array(3)
    .fill(Math.round(255 * level))
    .join(" ")})`;

export function blankPicture() {
  const { width, height, channels, low, high, subject } = form;
  return [new Float64Array(width * height * channels).fill(low + (subject?.background ?? 0) * (high - low))];
}

/** The file's pixels on white, or on black if it is a light drawing that white would hide. */
async function readPicture(file) {
  const bitmap = await createImageBitmap(file);
  const factor = Math.min(
    1,
    Math.max(PHOTO_SIDE, form.width, form.height) / Math.max(bitmap.width, bitmap.height),
  );
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * factor));
  const context = canvas(width, height).getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  let [cover, light] = [0, 0];
  for (let i = 0; i < data.length; i += 4) {
    cover += data[i + 3] / 255;
    light += (Math.min(data[i], data[i + 1], data[i + 2]) * data[i + 3]) / 255 ** 2;
  }
  const fillStyle = cover < (width * height) / 2 && light > cover / 2 ? "black" : "white";
  Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle });
  context.fillRect(0, 0, width, height);
  return context;
}

function picturePixels(image) {
  if (!form.subject) return plainPixels(image);
  const grey = greyOf(image);
  const inForm = image.width === form.width && image.height === form.height;
  const sameBackground = Math.abs(borderLevel(grey) - form.subject.background) < 0.06;
  return sameBackground && (inForm || !form.subject.centring)
    ? plainPixels(image)
    : framedPixels(liftInk(grey));
}

function drawnPixels(image) {
  if (!form.subject) return plainPixels(image);
  const { background, ink } = form.subject;
  return framedPixels(greyOf(image, background, ink));
}

function acceptFiles(open) {
  const card = document.getElementById("input");
  addEventListener("dragover", (event) => {
    event.preventDefault();
    card.classList.add("dropping");
  });
  addEventListener("dragleave", () => card.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    card.classList.remove("dropping");
    open(event.dataTransfer.files[0]);
  });
  addEventListener("paste", (event) => open(event.clipboardData.files[0]));
}

export function showPictureInput() {
  const { subject } = form;
  const zoom = Math.max(1, PAD_SIDE / Math.max(form.width, form.height));
  const [width, height] = [Math.round(form.width * zoom), Math.round(form.height * zoom)];
  const seen = canvas(form.width, form.height, {
    id: "seen",
    role: "img",
    "aria-label": "The network's input",
  });
  const colour = el("input", { type: "color", value: "#ffffff" });
  const problem = el("p.problem", { role: "alert" });
  let holdsDrawing = false;

  const clear = () => loadSample(blankPicture());
  const readPad = () => editSample([drawnPixels(context.getImageData(0, 0, width, height))]);
  const wipe = () => {
    context.fillStyle = greyColour(subject?.background ?? 0);
    context.fillRect(0, 0, width, height);
  };
  const penWidth = subject ? clamp(subject.stroke_range[0] * zoom * 0.9, 6, 28) : PAD_SIDE / 12;
  const { element, context } = createPad(width, height, penWidth, {
    clear,
    changed: readPad,
    begin() {
      if (subject && !holdsDrawing) wipe(); // a mark is replaced; a photo is painted over
      holdsDrawing = true;
      return subject ? greyColour(subject.ink) : colour.value;
    },
  });

  function showOnPad(source, keepShape) {
    const fit = Math.min(width / source.width, height / source.height);
    const [across, down] = keepShape ? [source.width * fit, source.height * fit] : [width, height];
    wipe();
    context.drawImage(source, (width - across) / 2, (height - down) / 2, across, down);
    holdsDrawing = false;
    problem.textContent = "";
  }

  async function open(file) {
    if (!file) return;
    const source = await readPicture(file).catch(() => null);
    if (!source) {
      problem.textContent = `${file.name} is not a picture that this browser can read. Try PNG or JPEG.`;
      return;
    }
    showOnPad(source.canvas, Boolean(subject?.centring));
    editSample([picturePixels(source.getImageData(0, 0, source.canvas.width, source.canvas.height))]);
  }

  const files = el("input", { type: "file", accept: "image/*", hidden: true });
  files.addEventListener("change", () => open(files.files[0]).then(() => (files.value = "")));
  acceptFiles(open);
  const chooseWhite = (place) => {
    form.high = WHITES[place];
    readPad();
  };
  const size = `${form.width}\u00a0×\u00a0${form.height}`;
  section("input").append(
    el("p.note", {}, "Draw here, or drop or paste a picture."),
    element,
    el(
      "div.row",
      {},
      button("Clear", clear),
      button("Choose a picture", () => files.click()),
      !subject && el("label.chooser", {}, "Pen", colour),
      form.guessed && chooser("White in training", WHITES.map(String), chooseWhite),
      files,
    ),
    problem,
    el(
      "figure.seen",
      {},
      seen,
      el(
        "figcaption",
        {},
        el("b", {}, "The network sees"),
        subject?.centring ? `Centred and scaled to ${size}` : `Scaled to ${size}`,
      ),
    ),
    examplePicker(),
  );
  on("input", () => paintPicture(state.sample[0], seen));
  on("loaded", () => showOnPad(paintPicture(state.sample[0]), false));
}

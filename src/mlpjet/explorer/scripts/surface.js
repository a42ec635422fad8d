// For a model of two inputs: its prediction over their whole plane, and each neuron's own.

import { ticks } from "./chart.js";
import { controls, isScale, setIn, titleOf, valueIn, valuesAcross, written } from "./columns.js";
import { examples, exampleSample, graph } from "./content.js";
import { el, put, section, svg } from "./dom.js";
import { resultsOfTarget } from "./examples.js";
import { clamp, extent, magnitude, number, percent, range } from "./format.js";
import { argmax } from "./kinds.js";
import {
  canvas,
  legend,
  MOST_SERIES,
  paint,
  paintSigned,
  seriesColour,
  seriesRgb,
  signColour,
  tint,
} from "./paint.js";
import { announce, loadSample, on, outputNames, outputsOf, stagesOnScreen, state } from "./state.js";
import { createSweeper } from "./sweep.js";

export const SURFACE_SIDE = 40;
const [FINE_SIDE, MOST_DOTS, MARGIN] = [320, 400, 0.06];
let neuronValues = new Map(); // for each stage on screen: its outputs at each cell

export const wantsSurface = () => controls.length === 2;

export function paintNeuronSurface(picture, stage, unit) {
  const cells = neuronValues.get(stage);
  if (!cells) return picture;
  const own = cells.map((values) => values[unit]);
  const most = magnitude(own);
  return paintSigned(picture, (cell) => own[cell] / most);
}

/** Turns a column's values into shares of the plot's side, and back. */
function createAxis(control) {
  if (!isScale(control)) {
    const levels = valuesAcross(control, 8);
    const shareOf = (level) => (levels.includes(level) ? (levels.indexOf(level) + 0.5) / levels.length : NaN);
    const valueAt = (share) => levels[clamp(Math.floor(share * levels.length), 0, levels.length - 1)];
    return { control, shareOf, valueAt, marks: levels };
  }
  const margin = MARGIN * (control.high - control.low);
  const [low, span] = [control.low - margin, control.high - control.low + 2 * margin];
  const marks = ticks(low, low + span, control.kind === "date" ? 2 : 4);
  return { control, shareOf: (value) => (value - low) / span, valueAt: (share) => low + share * span, marks };
}

function axisLabels({ control, marks, shareOf }, side) {
  const labels = marks.map((mark) =>
    el("span", { style: { [side]: percent(shareOf(mark)) } }, written(control, mark)),
  );
  return el(`div.marks.${side}`, {}, labels);
}

/** The outputs between the cells' centres, so that a boundary is a curve and not a staircase. */
function blended(cells, pixel, outputs) {
  const [x, y] = [pixel % FINE_SIDE, Math.floor(pixel / FINE_SIDE)].map((fine) =>
    clamp(((fine + 0.5) * SURFACE_SIDE) / FINE_SIDE - 0.5, 0, SURFACE_SIDE - 1.001),
  );
  const [corner, across, down] = [Math.floor(y) * SURFACE_SIDE + Math.floor(x), x % 1, y % 1];
  for (let i = 0; i < outputs.length; i++) {
    const upper = cells[corner][i] * (1 - across) + cells[corner + 1][i] * across;
    const lower =
      cells[corner + SURFACE_SIDE][i] * (1 - across) + cells[corner + SURFACE_SIDE + 1][i] * across;
    outputs[i] = upper * (1 - down) + lower * down;
  }
  return outputs;
}

/** Paints the picture. Returns the legend's entries and the colour of a true answer. */
function paintPrediction(picture, cells) {
  const names = outputNames();
  if (graph.task === "classification") {
    const outputs = new Float64Array(names.length);
    paint(picture, (pixel, data, at) => {
      const best = argmax(blended(cells, pixel, outputs));
      const sureness = (outputs[best] * names.length - 1) / (names.length - 1) || 0;
      tint(data, at, seriesRgb(best), 0.12 + 0.45 * sureness);
    });
    const entries = names.slice(0, 2 * MOST_SERIES).map((name, i) => [seriesColour(i), name]);
    return { entries, colourOf: seriesColour };
  }
  const [low, high] = graph.task === "multilabel" ? [0, 1] : extent(cells.map(([first]) => first));
  const [shareOf, first] = [(value) => (2 * value - low - high) / (high - low) || 0, [0]];
  paintSigned(picture, (pixel) => 0.6 * shareOf(blended(cells, pixel, first)[0]));
  const entries = [low, high].map((value) => [signColour(shareOf(value)), `${names[0]} ${number(value, 4)}`]);
  return { entries, colourOf: (truth) => signColour(shareOf(truth)) };
}

export function showSurface() {
  const [across, up] = controls.map(createAxis);
  const [picture, key, dots] = [canvas(FINE_SIDE, FINE_SIDE), el("div"), svg("g")];
  const cursor = svg("circle", { class: "cursor", r: 2.4 });
  const overlay = svg("svg", { viewBox: "0 0 100 100", "aria-hidden": "true" }, dots, cursor);
  const plot = el(
    "div.plot",
    { id: "surface-plot", role: "img", "aria-label": "The prediction over both inputs" },
    picture,
    overlay,
  );
  section("surface").append(
    key,
    el(
      "div.surface",
      {},
      el("span.title.up", {}, titleOf(up.control)),
      axisLabels(up, "bottom"),
      plot,
      axisLabels(across, "left"),
      el("span.title.across", {}, titleOf(across.control)),
    ),
    el("p.note", {}, "Click or drag to move the input. In the network, each neuron shows its own surface."),
  );
  const sweep = createSweeper();

  function place(circle, sample) {
    const [x, y] = [across, up].map(({ control, shareOf }) => 100 * shareOf(valueIn(sample, control)));
    const known = Number.isFinite(x + y);
    circle.setAttribute("cx", known ? x : -10);
    circle.setAttribute("cy", known ? 100 - y : -10);
    return circle;
  }
  function moveTo(sample, x, y) {
    setIn(sample, across.control, across.valueAt(x));
    setIn(sample, up.control, up.valueAt(1 - y));
  }
  function drag(event) {
    if (event.type === "pointerdown") plot.setPointerCapture(event.pointerId);
    if (!plot.hasPointerCapture(event.pointerId)) return;
    const { left, top, width } = plot.getBoundingClientRect();
    moveTo(
      state.sample,
      ...[event.clientX - left, event.clientY - top].map((offset) => clamp(offset / width, 0, 1)),
    );
    loadSample(state.sample);
  }
  for (const name of ["pointerdown", "pointermove"]) plot.addEventListener(name, drag);

  on("input", () => place(cursor, state.sample));
  on("layers muted", async () => {
    const [cells, neurons] = [[], new Map(stagesOnScreen().map((stage) => [stage, []]))];
    const centre = (cell) => (cell + 0.5) / SURFACE_SIDE;
    const vary = (sample, i) =>
      moveTo(sample, centre(i % SURFACE_SIDE), centre(Math.floor(i / SURFACE_SIDE)));
    const read = (machine) => {
      cells.push(outputsOf(machine).slice());
      neurons.forEach((own, stage) => own.push(machine.values[stage.output].slice()));
    };
    plot.setAttribute("aria-busy", "true");
    if (!(await sweep(SURFACE_SIDE ** 2, vary, read))) return;
    const { entries, colourOf } = paintPrediction(picture, cells);
    const [result] = resultsOfTarget();
    const count = Math.min(examples.count, MOST_DOTS);
    const circles = range(count).map((i) => {
      const example = Math.floor((i * examples.count) / count);
      const fill = result?.cells[example] >= 0 ? colourOf(result.truths[example]) : "#888";
      return place(svg("circle", { r: 1, fill }), exampleSample(example));
    });
    put(dots, circles);
    put(key, legend(entries));
    neuronValues = neurons;
    announce("surface");
    plot.setAttribute("aria-busy", "false");
  });
}

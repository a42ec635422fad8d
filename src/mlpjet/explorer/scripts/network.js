// The layers of the chosen member, from input to output.

import { content, examples } from "./content.js";
import { chooser, el, put, section, svg } from "./dom.js";
import { createEdges } from "./edges.js";
import { counted } from "./format.js";
import { createLayer } from "./layer.js";
import { legend, signColour } from "./paint.js";
import {
  LAYERS_AT_ONCE,
  live,
  on,
  showLayers,
  showMember,
  stages,
  stagesOnScreen,
  state,
  target,
} from "./state.js";
import { paintNeuronSurface } from "./surface.js";

/** A bar for each layer of a deep network, as high as its outputs are large, and a slider among them. */
function createDepth() {
  const all = stages();
  const chart = svg("svg", {
    viewBox: `0 0 ${all.length} 1`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  const bars = all.map((_, x) => svg("rect", { x: x + 0.1, width: 0.8 }));
  const slider = el("input", {
    type: "range",
    min: 0,
    max: all.length - LAYERS_AT_ONCE,
    "aria-label": "First layer shown",
  });
  slider.addEventListener("input", () => showLayers(slider.valueAsNumber));
  const caption = el("p.note");

  function light() {
    const sizes = all.map(({ output }) => {
      const values = live.values[output];
      return Math.sqrt(values.reduce((sum, value) => sum + value * value, 0) / values.length) || 0;
    });
    const [most, first] = [Math.max(...sizes), state.firstLayer];
    bars.forEach((bar, i) => {
      const height = 0.04 + 0.96 * (sizes[i] / most || 0);
      bar.setAttribute("y", 1 - height);
      bar.setAttribute("height", height);
      bar.classList.toggle("shown", i >= first && i < first + LAYERS_AT_ONCE);
    });
    slider.value = first;
    caption.textContent = `Layers ${first + 1} to ${first + LAYERS_AT_ONCE} of ${all.length}. Each bar is the size of one layer's outputs.`;
  }
  return { element: el("div.depth", {}, put(chart, bars), slider, caption), light };
}

/** The rows on which dead neurons and groups were found. */
export function studiedRows() {
  const madeUp = content.studied - examples.count;
  return [examples.count && counted(examples.count, "example"), madeUp && counted(madeUp, "made-up input")]
    .filter(Boolean)
    .join(" and ");
}

function key() {
  const entries = legend([
    [signColour(1), "positive"],
    [signColour(-1), "negative"],
  ]);
  entries.append(
    el("span", {}, el("i.neuron", { "data-dead": true }), "dead"),
    el("span", {}, el("i.neuron", { "data-muted": true }), "muted"),
  );
  return entries;
}

export function showNetwork() {
  const [top, frame, list, note] = [el("div.stack"), el("div.frame"), el("div.layers"), el("p.note")];
  const edges = createEdges(frame);
  section("network").append(top, put(frame, edges.element, list), note);
  let [layers, depth, shownTarget] = [[], null, null];
  let memberChooser;

  on("member", () => {
    const { members } = target();
    if (shownTarget !== state.target) {
      const names = members.map((_, i) => `${i + 1} of ${members.length}`);
      memberChooser = members.length > 1 && chooser("Member", names, (i) => showMember(members[i]));
      put(top, el("div.row.between", {}, key(), memberChooser));
    }
    shownTarget = state.target;
    depth?.element.remove();
    depth = stages().length > LAYERS_AT_ONCE ? createDepth() : null;
    top.append(depth?.element ?? "");
    const grouped = stages().some(({ groups }) => groups.length);
    note.textContent = members.length
      ? `Lines carry the strongest signals. ${grouped ? "Neurons in one frame fire together, and a" : "A"} dead neuron never changes, as seen on ${studiedRows()}.`
      : "The model found nothing to learn, so it has no network and always gives the same answer.";
  });
  on("layers", () => {
    layers = stagesOnScreen().map(createLayer);
    put(
      list,
      layers.map(({ element }) => element),
    );
    edges.forget();
  });
  on("layers input muted", () => {
    depth?.light();
    for (const layer of layers) layer.light();
  });
  on("layers selected muted", () => layers.forEach((layer) => layer.mark()));
  on("layers input muted selected", () => edges.draw(layers));
  on("surface", () => {
    for (const { stage, neurons, withSurface } of layers) {
      if (withSurface) neurons.forEach(({ picture }, unit) => paintNeuronSurface(picture, stage, unit));
    }
  });
  new ResizeObserver(() => {
    edges.forget();
    edges.draw(layers);
  }).observe(list);
}

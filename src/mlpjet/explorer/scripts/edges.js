// Lines between neurons, as strong as what passes along them: all in a small network, else the strongest.

import { put, svg } from "./dom.js";
import { largest, range } from "./format.js";
import { signColour } from "./paint.js";
import { hasMaps, stageAt, weightedNode } from "./stages.js";
import { live, state } from "./state.js";

const MOST_COMPLETE = 16; // neurons in each of two layers
const [TARGETS, SOURCES, AROUND_SELECTED] = [5, 4, 10];

/** Pairs of units `[from, to]`. */
function chosenPairs(source, stage, flow) {
  const strongest = (count, most, score) => largest(count, most, (i) => Math.abs(score(i)));
  const into = (to, most) =>
    strongest(source.units, most, (from) => flow(from, to)).map((from) => [from, to]);
  if (Math.max(source.units, stage.units) <= MOST_COMPLETE)
    return range(stage.units).flatMap((to) => into(to, source.units));
  const { stage: selected, unit } = state.selected ?? {};
  if (selected === stage) return into(unit, AROUND_SELECTED);
  if (selected === source)
    return strongest(stage.units, AROUND_SELECTED, (to) => flow(unit, to)).map((to) => [unit, to]);
  const outputs = live.values[stage.output];
  const targets = strongest(stage.units, stage.activation === "softmax" ? 1 : TARGETS, (to) => outputs[to]);
  return targets.flatMap((to) => into(to, targets.length === 1 ? AROUND_SELECTED : SOURCES));
}

function edgesInto(layer, layers, centreOf) {
  const { stage } = layer;
  const node = weightedNode(stage);
  const before = node?.kind === "dense" && layers.find((each) => each.stage === stageAt(node.inputs[0]));
  if (!before || hasMaps(before.stage)) return [];
  const x = live.values[node.inputs[0]];
  const flow = (from, to) => x[from] * node.settings.weights[from * stage.units + to];
  const pairs = chosenPairs(before.stage, stage, flow).filter(
    ([from, to]) => before.neurons.has(from) && layer.neurons.has(to),
  );
  const most = Math.max(...pairs.map((pair) => Math.abs(flow(...pair))));
  return pairs.map(([from, to]) => {
    const share = flow(from, to) / most || 0;
    const [[x1, y1], [x2, y2]] = [centreOf(before.neurons.get(from)), centreOf(layer.neurons.get(to))];
    const middle = (y1 + y2) / 2;
    const d = `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}`;
    return svg("path", {
      d,
      stroke: share ? signColour(share) : "#8884",
      "stroke-width": 0.6 + 1.6 * Math.abs(share),
    });
  });
}

/** `draw(layers)` redraws the lines over `frame`; `forget()` must follow any change of layout. */
export function createEdges(frame) {
  const element = svg("svg", { class: "edges", "aria-hidden": "true" });
  let centres = new Map();

  function draw(layers) {
    if (!centres.size) {
      // All at once, since measuring between changes of style would lay the page out many times.
      const origin = frame.getBoundingClientRect();
      for (const neuron of layers.flatMap(({ neurons }) => [...neurons.values()])) {
        const { left, top, width, height } = neuron.element.getBoundingClientRect();
        centres.set(neuron, [left - origin.left + width / 2, top - origin.top + height / 2]);
      }
    }
    put(
      element,
      layers.map((layer) => edgesInto(layer, layers, (neuron) => centres.get(neuron))),
    );
  }
  return { element, draw, forget: () => (centres = new Map()) };
}

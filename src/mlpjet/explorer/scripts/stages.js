// Questions about the layers that the page draws: see neurons.py.

import { content, graph } from "./content.js";
import { largest, magnitude } from "./format.js";
import { live, outputNames, outputsOf, stages } from "./state.js";

export const hasMaps = (stage) => stage.shape.length === 3;

/** The largest output that the layer has been seen to give, or gives now. */
export function reachOf(stage) {
  stage.reach ??= Math.max(magnitude(stage.low), magnitude(stage.high));
  return Math.max(stage.reach, magnitude(live.values[stage.output])) || 1;
}

/** The output at which a neuron is drawn in full colour. Named inputs have units of their own. */
export function scaleOf(stage) {
  if (stage.names.length) return (unit) => Math.max(-stage.low[unit], stage.high[unit]) || 1;
  const now = magnitude(live.values[stage.output]);
  const scale = stage.activation === "softmax" ? 1 : Math.max(now, 0.4 * reachOf(stage));
  return () => scale;
}

export function neuronName(stage, unit) {
  if (stage.names.length) return stage.names[unit];
  if (stage === stages().at(-1) && !hasMaps(stage)) {
    const names = outputNames();
    if (names.length === stage.units) return names[unit];
    if (names.length === 2 && stage.units === 1)
      return stage.activation === "identity" ? `score for ${names[1]}` : names[1];
  }
  return `${hasMaps(stage) ? "map" : "neuron"} ${unit}`;
}

export function isNamed(stage) {
  return stage.names.length > 0 || (stage === stages().at(-1) && outputsOf(live).length <= 2 * stage.units);
}

/** The stage whose output is this node, in whatever shape. */
export function stageAt(place) {
  const found = stages().find(({ output }) => output === place);
  const { kind, inputs } = graph.nodes[place];
  return found ?? (kind === "reshape" ? stageAt(inputs[0]) : undefined);
}

/** The "dense" or "convolve" node that has the stage's weights, if it has any of its own. */
export function weightedNode(stage) {
  const node = graph.nodes[stage.sum];
  return stage.parameters && node?.settings.weights ? node : undefined;
}

/** The place in the stage's output that stands for a neuron: for a map, its strongest cell. */
export function itemOf(stage, unit) {
  const values = live.beforeMuting(stage.output);
  const [cell = 0] = largest(values.length / stage.units, 1, (i) => Math.abs(values[i * stage.units + unit]));
  return cell * stage.units + unit;
}

/** The height, width and channels that a neuron's weights have as a picture, if they lie on the input. */
export function weightShape(stage) {
  const node = weightedNode(stage);
  if (!content.picture || !node || stages().find(weightedNode) !== stage) return undefined;
  if (node.kind === "convolve") return node.settings.weights.shape.slice(0, 3);
  const { height, width, channels } = content.picture;
  return node.settings.weights.shape[0] === height * width * channels ? [height, width, channels] : undefined;
}

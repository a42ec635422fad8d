// Runs the portable graph. Every number that the page computes about the model comes from here.

import { graph, sizeOf } from "./content.js";
import { isPointwise, KINDS } from "./kinds.js";

function allocate({ dtype, kind, settings }, size) {
  if (kind === "constant") return settings.values;
  if (dtype === "text") return [""];
  return dtype === "float64" ? new Float64Array(size) : new Float32Array(size);
}

/** An operand repeated to `size` items. What must be redone for each sample is added to `steps`. */
function repeated(x, { kind }, size, steps) {
  if (x.length === size) return x;
  if (kind === "constant") return new x.constructor(size).map((_, i) => x[i % x.length]);
  const [long, times] = [new x.constructor(size), size / x.length];
  steps.push(() => x.forEach((value, i) => long.fill(value, i * times, (i + 1) * times)));
  return long;
}

/** Add the steps that compute `values[place]`. */
function addSteps(nodes, values, place, steps) {
  const [node, y] = [nodes[place], values[place]];
  if (node.kind === "input" || node.kind === "constant") return;
  if (node.kind === "activate") {
    addActivation(node.settings.name, values[node.inputs[0]], y, steps);
    return;
  }
  const sources = node.inputs.map((source) => nodes[source]);
  let operands = node.inputs.map((source) => values[source]);
  if (isPointwise(node.kind)) operands = operands.map((x, i) => repeated(x, sources[i], y.length, steps));
  steps.push(KINDS[node.kind](node, operands, y, sources));
}

function addActivation(name, z, y, steps) {
  const nodes = graph.activations[name];
  const values = nodes.map((node, place) => (place ? allocate(node, y.length) : z));
  nodes.forEach((_, place) => addSteps(nodes, values, place, steps));
  steps.push(() => y.set(values.at(-1)));
}

/** The named activation of each of some numbers. */
export function activate(name, z) {
  const [y, steps] = [new Float32Array(z.length), []];
  addActivation(name, Float32Array.from(z), y, steps);
  for (const step of steps) step();
  return y;
}

/**
 * `run(sample, muted)` fills `values`, which has an array for each node.
 * `muted` maps a node to `{units, chosen}`: it has that many neurons, and the chosen ones are set to zero.
 */
export function createMachine() {
  const values = graph.nodes.map((node) => allocate(node, sizeOf(node.shape)));
  const stepsOfNodes = graph.nodes.map((_, place) => {
    const steps = [];
    addSteps(graph.nodes, values, place, steps);
    return steps;
  });

  const silenced = new Map();

  function run(sample, muted) {
    silenced.clear();
    graph.inputs.forEach(({ node }, i) => {
      if (typeof sample[i] === "string") values[node][0] = sample[i];
      else values[node].set(sample[i]);
    });
    stepsOfNodes.forEach((steps, place) => {
      for (const step of steps) step();
      const silence = muted?.get(place);
      if (!silence?.chosen.size) return;
      silenced.set(place, values[place].slice());
      for (const unit of silence.chosen) {
        for (let i = unit; i < values[place].length; i += silence.units) values[place][i] = 0;
      }
    });
  }
  return { values, run, beforeMuting: (place) => silenced.get(place) ?? values[place] };
}

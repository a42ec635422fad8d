// How one neuron's output comes about, with the numbers that the graph has just computed.

import { lineChart } from "./chart.js";
import { content, graph } from "./content.js";
import { el } from "./dom.js";
import { largest, number, range, signed, spread } from "./format.js";
import { windowLines } from "./kinds.js";
import { activate } from "./machine.js";
import { signColour } from "./paint.js";
import { hasMaps, neuronName, stageAt, weightedNode } from "./stages.js";
import { live, select, stages } from "./state.js";

const MOST_TERMS = 6;

function cellName([, width, channels], item) {
  const cell = Math.floor(item / channels);
  return `${Math.floor(cell / width)}, ${cell % width}`;
}

/** The name of one item of a node; a link, if a neuron gives it. */
function sourceName(place, item, prefix = "") {
  const stage = stageAt(place);
  if (!stage) {
    const { width, channels } = content.picture ?? {};
    if (!width) return `input ${item}`;
    return `pixel ${cellName([0, width, channels], item)}${channels > 1 ? ` (${item % channels})` : ""}`;
  }
  const unit = item % stage.units;
  const name =
    prefix + neuronName(stage, unit) + (hasMaps(stage) ? ` at ${cellName(stage.shape, item)}` : "");
  const onclick = () => {
    select(stage, unit);
    document.getElementById("neuron").focus({ preventScroll: true });
  };
  return el("button.link", { type: "button", title: `${stage.title}: ${name}`, onclick }, name);
}

/** What a neuron reads: the place of each input, and of the row of its weight. */
function connections(node, position) {
  const source = node.inputs[0];
  if (node.kind === "dense") return { count: live.values[source].length, item: (i) => i, row: (i) => i };
  const [items, rows] = [[], []];
  windowLines(node, graph.nodes[source].shape, position, (start, count, firstRow) => {
    for (const i of range(count)) {
      items.push(start + i);
      rows.push(firstRow + i);
    }
  });
  return { count: items.length, item: (i) => items[i], row: (i) => rows[i] };
}

function line(role, name, value, ...factors) {
  const cells = factors.map((factor) => el("td", {}, number(factor)));
  const head = el("th", { scope: "row", colspan: 3 - cells.length }, name);
  return el(
    "tr",
    { class: role, "data-value": value },
    head,
    cells,
    el("td", {}, role === "term" ? signed(value) : number(value, 4)),
  );
}

function weightedLines(stage, node, place) {
  const [unit, x] = [place % stage.units, live.values[node.inputs[0]]];
  const { count, item, row } = connections(node, Math.floor(place / stage.units));
  const weight = (i) => node.settings.weights[row(i) * stage.units + unit];
  const product = (i) => x[item(i)] * weight(i);
  const top = largest(count, count === MOST_TERMS + 1 ? count : MOST_TERMS, (i) => Math.abs(product(i)));
  const rest = range(count).reduce((sum, i) => (top.includes(i) ? sum : sum + product(i)), 0);
  const terms = top.map((i) => {
    const term = line("term", sourceName(node.inputs[0], item(i)), product(i), x[item(i)], weight(i));
    term.lastChild.style.background = signColour((0.3 * product(i)) / Math.abs(product(top[0])));
    return term;
  });
  const heads = ["From", "Input", "× Weight", "Adds"].map((text) => el("th", { scope: "col" }, text));
  return [
    el("tr", {}, heads),
    terms,
    count > top.length && line("term", `${number(count - top.length)} smaller terms`, rest),
    line("term", "Bias", node.settings.bias[unit]),
    line("sum", "Sum", live.beforeMuting(stage.sum)[place]),
  ];
}

/** For a layer without weights on its inputs: the matching item of each node that it reads. */
function plainLines(stage, place) {
  const sources = stage.name === "Residual" ? graph.nodes[stage.output].inputs : [stage.input];
  return sources.map((source) => {
    const before = stageAt(source);
    if (before === stage || stage.name === "Embedding") return null;
    const prefix = before ? `${before.title}, ` : "";
    if (live.values[source].length === live.values[stage.output].length) {
      return line("term", sourceName(source, place, prefix), live.values[source][place]);
    }
    if (before?.units !== stage.units) return null;
    const onclick = () => select(before, place % stage.units);
    const link = el(
      "button.link",
      { type: "button", onclick },
      prefix + neuronName(before, place % stage.units),
    );
    return el("tr", {}, el("th", { colspan: 4, scope: "row" }, "Pools ", link));
  });
}

function activationCurve(name, z) {
  const reach = Math.max(4, 1.25 * Math.abs(z));
  const xs = spread(-reach, name === "exp" ? Math.max(z, 0) + 1 : reach, 81);
  const point = [z, activate(name, [z])[0]];
  return lineChart({
    label: `The activation ${name}`,
    xs,
    series: [{ ys: activate(name, xs) }],
    point,
    xTitle: "Sum",
    width: 300,
    height: 130,
  });
}

/** `place` is the item of the stage's output. */
export function arithmetic(stage, place, muted) {
  const node = weightedNode(stage);
  const bent = stage.activation && stage.activation !== "identity";
  const output = muted
    ? "Output, muted"
    : bent
      ? `Output: ${stage.activation}`
      : stage === stages()[0] && !node
        ? "Value"
        : "Output";
  const lines = node ? weightedLines(stage, node, place) : plainLines(stage, place);
  const z = live.values[stage.sum]?.[place];
  return [
    hasMaps(stage) &&
      el("p.note", {}, `At its strongest cell: row and column ${cellName(stage.shape, place)}.`),
    el("table.arithmetic", {}, lines, line("output", output, live.values[stage.output][place])),
    bent && stage.activation !== "softmax" && Number.isFinite(z) && activationCurve(stage.activation, z),
    stage.activation === "softmax" &&
      el(
        "p.note",
        {},
        "Softmax shares 100% among the layer's neurons: the larger the sum, the larger the share.",
      ),
  ];
}

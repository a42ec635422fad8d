// The chosen neuron: its arithmetic, its pictures, the examples that excite it, and muting.

import { arithmetic } from "./arithmetic.js";
import { examples } from "./content.js";
import { button, el, put, reveal, section } from "./dom.js";
import { answer, gallery, resultsOfTarget } from "./examples.js";
import { largest, magnitude, number } from "./format.js";
import { studiedRows } from "./network.js";
import { canvas, paintSigned } from "./paint.js";
import { hasMaps, itemOf, neuronName, weightedNode, weightShape } from "./stages.js";
import { canMute, isMuted, live, on, select, stages, state, toggleMuted } from "./state.js";
import { paintNeuronSurface, SURFACE_SIDE, wantsSurface } from "./surface.js";
import { weightPicture } from "./weights.js";

function pictures(stage, unit) {
  const figures = [];
  const add = (picture, caption) =>
    figures.push(el("figure", {}, picture, el("figcaption.note", {}, caption)));
  const node = weightedNode(stage);
  if (weightShape(stage)) {
    add(weightPicture(stage, unit), node.kind === "dense" ? "Weights" : "Filter");
    if (node.kind === "dense")
      add(weightPicture(stage, unit, live.values[node.inputs[0]]), "Weights × input");
  }
  if (hasMaps(stage)) {
    const map = live.values[stage.output].filter((_, i) => i % stage.units === unit);
    const most = magnitude(map);
    add(
      paintSigned(canvas(stage.shape[1], stage.shape[0]), (cell) => map[cell] / most),
      "Map",
    );
  } else if (wantsSurface()) {
    add(
      paintNeuronSurface(canvas(SURFACE_SIDE, SURFACE_SIDE, { id: "neuron-surface" }), stage, unit),
      "Its output over both inputs",
    );
  }
  return figures.length && el("div.figures", {}, figures);
}

function exciting(stage, unit) {
  if (!examples.count)
    return el("p.note", {}, "Make the page with data to see the examples that excite it most.");
  const [, count] = stage.top.shape;
  const [result] = resultsOfTarget();
  const caption = (example) => result && answer(result, "truths", example);
  return [
    el("h3", {}, "Examples that excite it most"),
    gallery(stage.top.subarray(unit * count, (unit + 1) * count), caption),
  ];
}

function selectBusiest() {
  const stage = stages().find(weightedNode) ?? stages()[0];
  const values = live.values[stage.output];
  select(stage, (largest(values.length, 1, (i) => values[i])[0] ?? 0) % stage.units);
  document.getElementById("neuron").focus();
}

export function showNeuron() {
  const body = section("neuron");
  let refresh = () => {};

  function build() {
    const { stage, unit } = state.selected;
    const [numbers, dead] = [el("div.stack"), stage.dead.includes(unit)];
    const group = stage.groups.find((units) => units.includes(unit));
    const mute = canMute(stage) && button("Mute", () => toggleMuted(stage, [unit]), { id: "mute" });
    const muteGroup = group && button("", () => toggleMuted(stage, group), { id: "mute-group" });
    const range = dead
      ? `Dead: its output stays at ${number(stage.high[unit])} on ${studiedRows()}.`
      : `From ${number(stage.low[unit])} to ${number(stage.high[unit])} on ${studiedRows()}.`;
    put(
      body,
      el(
        "div",
        {},
        el("h3.subject", {}, `${stage.title}: ${neuronName(stage, unit)}`),
        el("p.note", {}, range),
      ),
      mute && el("div.row", {}, mute, muteGroup),
      numbers,
      !dead && exciting(stage, unit),
    );
    refresh = () => {
      const muted = canMute(stage) && isMuted(stage, unit);
      put(numbers, pictures(stage, unit), arithmetic(stage, itemOf(stage, unit), muted));
      if (mute) mute.textContent = muted ? "Unmute" : "Mute";
      const verb = group?.every((each) => isMuted(stage, each)) ? "Unmute" : "Mute";
      if (group) muteGroup.textContent = `${verb} its group of ${group.length}`;
    };
    refresh();
    body.parentElement.scrollTop = 0;
    // In one column the panel is out of sight, but the keyboard must stay with the neurons.
    if (matchMedia("(width < 1080px)").matches && !document.querySelector(":focus-visible")) reveal("neuron");
  }

  on("selected", () => {
    refresh = () => {};
    if (state.selected) return build();
    const hint = "Click any neuron to see its arithmetic and the examples that excite it, or to mute it.";
    const keys = "By keyboard: the arrows move within a layer, Enter opens a neuron and M mutes it.";
    return put(
      body,
      el("p", {}, hint),
      el("p.note", {}, keys),
      stages().length && el("div.row", {}, button("Open the busiest neuron", selectBusiest)),
    );
  });
  on("input muted surface", () => refresh());
}

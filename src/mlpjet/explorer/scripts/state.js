// What the reader has chosen. Views change it through these functions and listen for the topics they show:
// "input", "loaded" (a whole new input), "muted", "selected", "member" and "layers" (those on screen).

import { content, exampleSample, graph } from "./content.js";
import { createMachine } from "./machine.js";

export const LAYERS_AT_ONCE = 10;
export const live = createMachine();
export const state = {
  sample: null,
  example: null, // its place, while the sample is an unchanged example
  target: 0,
  member: graph.targets[0].members[0],
  firstLayer: 0,
  muted: new Map(),
  selected: null, // {stage, unit}
};

const listeners = [];

export function on(topics, listener) {
  listeners.push({ topics: topics.split(" "), listener });
}

export function announce(...changed) {
  if (changed.includes("input") || changed.includes("muted")) live.run(state.sample, state.muted);
  for (const { topics, listener } of listeners) if (topics.some((t) => changed.includes(t))) listener();
}

export const target = () => graph.targets[state.target];
export const stages = () => content.stages[state.member] ?? [];
export const stagesOnScreen = () => stages().slice(state.firstLayer, state.firstLayer + LAYERS_AT_ONCE);

/** The probabilities or, for regression, the predicted values. */
export function outputsOf(machine) {
  return machine.values[target().probabilities ?? target().prediction];
}

export function outputNames() {
  const { classes, name } = target();
  const outputs = outputsOf(live);
  const kind = graph.task === "multilabel" ? "label" : "output";
  return classes ?? Array.from(outputs, (_, i) => (outputs.length > 1 ? `${kind} ${i}` : name));
}

export function editSample(sample) {
  Object.assign(state, { sample, example: null });
  announce("input");
}

export function loadSample(sample, example = null) {
  Object.assign(state, { sample, example });
  announce("input", "loaded");
}

export function loadExample(example) {
  loadSample(exampleSample(example), example);
}

export function showLayers(first) {
  state.firstLayer = Math.max(0, Math.min(first, stages().length - LAYERS_AT_ONCE));
  announce("layers");
}

export function showMember(member, ofTarget = state.target) {
  Object.assign(state, { member, target: ofTarget, firstLayer: 0, selected: null });
  announce("member", "layers", "selected");
}

export function select(stage, unit) {
  if (!stagesOnScreen().includes(stage)) showLayers(stages().indexOf(stage) - LAYERS_AT_ONCE / 2);
  state.selected = { stage, unit };
  announce("selected");
}

/** The prediction is taken from before the last activation, so the last layer cannot be muted. */
export const canMute = (stage) => stage !== stages().at(-1);
export const isMuted = (stage, unit) => state.muted.get(stage.output)?.chosen.has(unit) ?? false;
export const mutedCount = () => [...state.muted.values()].reduce((sum, { chosen }) => sum + chosen.size, 0);

/** Mute these neurons or, if all are muted already, bring them back. */
export function toggleMuted(stage, units) {
  if (!canMute(stage)) return;
  const action = units.every((unit) => isMuted(stage, unit)) ? "delete" : "add";
  if (!state.muted.has(stage.output))
    state.muted.set(stage.output, { units: stage.units, chosen: new Set() });
  for (const unit of units) state.muted.get(stage.output).chosen[action](unit);
  announce("muted");
}

export function unmuteAll() {
  state.muted.clear();
  announce("muted");
}

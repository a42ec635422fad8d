// The columns of a table model, or the items of an array: see controls.py.

import { content, graph, sizeOf } from "./content.js";
import { date, number, range, spread } from "./format.js";
import { state } from "./state.js";

export const controls = content.controls;
export const isScale = ({ kind }) => kind === "number" || kind === "date";

const unitOf = (control) => graph.inputs[control.input].unit;
export const titleOf = (control) => control.name + (unitOf(control) && ` (${unitOf(control)})`);

export function valueIn(sample, control) {
  return isScale(control) ? sample[control.input][control.item] : sample[control.input];
}

export function setIn(sample, control, value) {
  if (isScale(control)) sample[control.input][control.item] = value;
  else sample[control.input] = value;
}

export function typicalSample() {
  const sample = graph.inputs.map(({ node }) => {
    const { dtype, shape } = graph.nodes[node];
    return dtype === "text" ? "" : new Float64Array(sizeOf(shape));
  });
  for (const control of controls) setIn(sample, control, control.typical ?? NaN);
  return sample;
}

export function written(control, value) {
  if (value === "" || Number.isNaN(value)) return control.kind === "text" ? "empty" : "missing";
  if (control.kind === "date") return date(value);
  return control.kind === "number" ? `${number(value, 4)} ${unitOf(control)}`.trim() : value;
}

/** At most `count` values across the column's usual range, or its commonest levels or words. */
export function valuesAcross(control, count) {
  const { low, high, whole, common } = control;
  if (!isScale(control)) return common.length ? common.slice(0, Math.min(count, 12)) : [""];
  return whole && high - low < count ? range(high - low + 1).map((i) => low + i) : spread(low, high, count);
}

/** The controls, the most important first. */
export function byImportance() {
  const values = content.importance[state.target]?.values;
  const score = (place) => (Number.isNaN(values[place]) ? -Number.MAX_VALUE : values[place]);
  return range(controls.length)
    .sort((a, b) => score(b) - score(a))
    .map((place) => controls[place]);
}

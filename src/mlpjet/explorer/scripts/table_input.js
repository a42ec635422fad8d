// The input of a table model: a control for each column.

import { byImportance, controls, isScale, setIn, titleOf, typicalSample, valueIn } from "./columns.js";
import { graph } from "./content.js";
import { button, el, put, section } from "./dom.js";
import { examplePicker } from "./examples.js";
import { counted, date, daysOf, number } from "./format.js";
import { editSample, loadSample, on, state } from "./state.js";

const MOST_SHOWN = 60;
const MOST_LISTED = 100; // levels in a menu; more are typed, with suggestions
const MOST_SUGGESTED = 2000;

function change(control, value) {
  setIn(state.sample, control, value);
  editSample(state.sample);
}

/** A slider over the usual range, and a field that takes any value, or none. */
function scaleControl(control) {
  const { name, low, high, whole, kind, optional } = control;
  const [isDate, withTime] = [kind === "date", kind === "date" && !whole];
  const slider = el("input", { type: "range", min: low, max: high, "aria-label": name });
  slider.step = whole ? 1 : "any";
  const field = el("input.value", {
    type: isDate ? (withTime ? "datetime-local" : "date") : "number",
    step: !isDate && "any",
    placeholder: optional && "missing",
    "aria-label": `${name}, exact value`,
  });
  // As many digits as tell apart a thousand places on the slider.
  const digits = Math.min(
    15,
    4 + Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low))),
  );
  const rounded = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(digits)));

  function show(value, typed = false) {
    slider.value = Number.isNaN(value) ? (control.typical ?? low) : value;
    slider.classList.toggle("missing", Number.isNaN(value));
    if (isDate) slider.setAttribute("aria-valuetext", date(value));
    if (!typed) field.value = !Number.isFinite(value) ? "" : isDate ? date(value, withTime) : rounded(value);
  }
  slider.addEventListener("input", () => {
    const value = rounded(slider.valueAsNumber);
    show(value);
    change(control, value);
  });
  field.addEventListener("input", () => {
    const value = isDate ? daysOf(field.value) : field.valueAsNumber;
    if (Number.isNaN(value) && !optional) return;
    show(value, true);
    change(control, value);
  });
  return { parts: [field, slider], show };
}

function textControl(control, suggestions) {
  const id = `suggestions-${control.input}`;
  const placeholder = control.kind === "text" ? control.common.slice(0, 3).join(" ") : "missing";
  const field = el("input.wide", { type: "text", list: id, placeholder, "aria-label": control.name });
  field.addEventListener("input", () => change(control, field.value));
  const options = suggestions.slice(0, MOST_SUGGESTED).map((value) => el("option", { value }));
  return { parts: [field, el("datalist", { id }, options)], show: (value) => (field.value = value) };
}

function levelControl(control) {
  const { levels } = graph.inputs[control.input];
  if (levels.length > MOST_LISTED) return textControl(control, [...new Set([...control.common, ...levels])]);
  const list = el("select.wide", { "aria-label": control.name, onchange: () => change(control, list.value) });
  function show(chosen) {
    const values = [...new Set([...levels, "", chosen])];
    put(
      list,
      values.map((value) => el("option", { value }, value || "(missing)")),
    );
    list.value = chosen;
  }
  return { parts: [list], show };
}

function createControl(control) {
  if (isScale(control)) return scaleControl(control);
  return control.kind === "text" ? textControl(control, control.common) : levelControl(control);
}

export function showTableInput() {
  const [list, note] = [el("div.controls"), el("p.note")];
  const search = el("input", { type: "search", placeholder: "Find a column", "aria-label": "Find a column" });
  const hasText = controls.some(({ kind }) => kind === "text");
  const aboutText = hasText ? " Of free text, only the words that the model knows are kept." : "";
  let shown = [];

  function refresh() {
    for (const { control, show } of shown) show(valueIn(state.sample, control));
  }
  function build() {
    const wanted = search.value.trim().toLowerCase();
    const ordered = controls.length > 8 ? byImportance() : controls;
    const found = ordered.filter(({ name }) => name.toLowerCase().includes(wanted));
    shown = found.slice(0, MOST_SHOWN).map((control) => ({ control, ...createControl(control) }));
    put(
      list,
      shown.map(({ control, parts }) =>
        el("div.control", {}, el("span.name", { title: titleOf(control) }, titleOf(control)), parts),
      ),
    );
    const order = controls.length > 8 ? ", the most important first" : "";
    const part = shown.length < controls.length ? `${number(shown.length)} of ` : "";
    note.textContent = `${part}${counted(controls.length, "column")}${order}.${aboutText}`;
    refresh();
  }
  search.addEventListener("input", build);
  const typical = button("Typical values", () => loadSample(typicalSample()));
  section("input").append(
    note,
    controls.length > 15 ? search : "",
    list,
    el("div.row", {}, typical),
    examplePicker(),
  );
  on("member", build);
  on("loaded", refresh);
}

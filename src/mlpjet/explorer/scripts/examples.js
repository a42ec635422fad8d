// The example rows: stepping through them, and lists of them that lead to their activations.

import { byImportance, valueIn, written } from "./columns.js";
import { content, examples, exampleSample } from "./content.js";
import { button, el, roving } from "./dom.js";
import { number } from "./format.js";
import { paintPicture } from "./paint.js";
import { loadExample, on, state } from "./state.js";

const rowName = (example) => `Row ${number(examples.rows[example])}`;

export function examplePicker() {
  if (!examples.count) return "";
  const { count } = examples;
  const field = el("input.value", { type: "number", min: 1, max: count, "aria-label": "Example" });
  field.addEventListener("input", () => field.value && field.validity.valid && loadExample(field.value - 1));
  const caption = el("span.note", { id: "example-row" });
  let last = 0;
  const step = (by) => loadExample((last + by + count) % count);
  on("input", () => {
    last = state.example ?? last;
    field.value = state.example === null ? "" : state.example + 1;
    caption.textContent = state.example === null ? "Your own input" : `${rowName(state.example)} of the data`;
  });
  return el(
    "div.picker",
    {},
    el("h3", {}, "Example"),
    caption,
    el(
      "div.row",
      {},
      button("‹", () => step(-1), { "aria-label": "Previous example" }),
      field,
      button("›", () => step(1), { "aria-label": "Next example" }),
      button("Random", () => loadExample(Math.floor(Math.random() * count))),
    ),
  );
}

/** A result's true or predicted answer for an example, as text; null if there is none. */
export function answer(result, field, example) {
  if (result.cells[example] < 0) return null;
  const value = result[field][example];
  return result.labels ? result.labels[value] : number(value, 4);
}

export const resultsOfTarget = () => content.results.filter(({ target }) => target === state.target);

/** Buttons that load these examples. `caption(example)` is shown with each. */
export function gallery(chosen, caption = () => "") {
  const leading = content.picture ? [] : byImportance().slice(0, 4);
  const items = Array.from(chosen, (example) => {
    const sample = exampleSample(example);
    const onclick = () => {
      loadExample(example);
      document.getElementById("bench").scrollIntoView();
    };
    const attributes = { type: "button", title: rowName(example), "data-example": example, onclick };
    const label = el("span.caption", {}, caption(example));
    if (content.picture) {
      const name = `${rowName(example)} ${label.textContent}`;
      return el("button.thumb", { ...attributes, "aria-label": name }, paintPicture(sample[0]), label);
    }
    const cells = leading.map((control) => `${control.name}: ${written(control, valueIn(sample, control))}`);
    return el(
      "button.record",
      attributes,
      el("b", {}, rowName(example)),
      label,
      el("span.note", {}, cells.join(" · ")),
    );
  });
  return roving(el(content.picture ? "div.gallery" : "div.records", {}, items));
}

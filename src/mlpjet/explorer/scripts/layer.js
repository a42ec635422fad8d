// One layer on screen: its neurons in their groups, lit by their outputs.

import { el, roving } from "./dom.js";
import { counted, number } from "./format.js";
import { canvas, paintSigned, signColour } from "./paint.js";
import { hasMaps, isNamed, neuronName, scaleOf } from "./stages.js";
import { canMute, isMuted, live, select, state, toggleMuted } from "./state.js";
import { SURFACE_SIDE, wantsSurface } from "./surface.js";

const MOST_LABELLED = 16;
const MOST_SURFACES = 256;
const GROUP_ROWS = 3;
const SHADES = 40;

function summary(stage, drawn) {
  const [height, width] = stage.shape;
  const size = hasMaps(stage)
    ? `${counted(stage.units, "map")} of ${width} × ${height}`
    : counted(stage.units, stage.names.length ? "value" : "neuron");
  return [
    size,
    stage.activation !== "identity" && stage.activation,
    stage.dead.length && `${number(stage.dead.length)} dead`,
    stage.groups.length && counted(stage.groups.length, "group"),
    drawn < stage.units && `the ${number(drawn)} most varied are drawn`,
    stage.depth && "in a residual block",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** `element` shows the layer; `neurons` maps each drawn unit to its button and, if it has one, its picture. */
export function createLayer(stage) {
  const [neurons, dead] = [new Map(), new Set(stage.dead)];
  const withSurface = wantsSurface() && !hasMaps(stage) && stage.units <= MOST_SURFACES;
  const labelled = isNamed(stage) && !hasMaps(stage) && stage.units <= MOST_LABELLED;

  function neuron(unit) {
    const name = neuronName(stage, unit) + (dead.has(unit) ? ", dead" : "");
    const picture = hasMaps(stage)
      ? canvas(stage.shape[1], stage.shape[0])
      : withSurface && canvas(SURFACE_SIDE, SURFACE_SIDE);
    const attributes = {
      type: "button",
      title: name,
      "aria-label": name,
      "data-unit": unit,
      "data-dead": dead.has(unit),
    };
    const element = el("button.neuron", attributes, picture);
    neurons.set(unit, { element, picture });
    return labelled
      ? el("span.labelled", {}, element, el("span", { title: name }, neuronName(stage, unit)))
      : element;
  }

  function group(units, place) {
    const title = `Group ${place + 1}: its ${units.length} neurons fire together.`;
    const frame = el("div.group", { role: "group", "aria-label": title, title }, units.map(neuron));
    frame.style.setProperty(
      "--columns",
      Math.min(Math.ceil(units.length / GROUP_ROWS), withSurface ? 9 : 14),
    );
    return frame;
  }

  const groups = stage.groups.map(group);
  const rest = stage.ungrouped
    .toSorted((a, b) => (groups.length ? dead.has(a) - dead.has(b) : 0))
    .map(neuron);
  const field = roving(el("div.neurons", {}, groups, rest.length && el("div.loose", {}, rest)));
  const size = stage.units <= MOST_LABELLED ? "few" : stage.units <= 64 ? "some" : "many";
  Object.assign(field.dataset, {
    size,
    pictures: hasMaps(stage) ? "maps" : withSurface ? "surfaces" : "none",
  });
  const unitOf = ({ target }) => Number(target.closest(".neuron")?.dataset.unit);
  field.addEventListener("click", (event) => unitOf(event) >= 0 && select(stage, unitOf(event)));
  field.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "m" && !event.ctrlKey && !event.metaKey)
      toggleMuted(stage, [unitOf(event)]);
  });

  const shares = new Float64Array(stage.units).fill(NaN);
  function light() {
    const [values, scale] = [live.values[stage.output], scaleOf(stage)];
    for (const [unit, { element, picture }] of neurons) {
      if (hasMaps(stage)) {
        const full = scale(unit);
        paintSigned(picture, (cell) => values[cell * stage.units + unit] / full);
        continue;
      }
      // Restyling is the dearest part of an answer, so a change too small to see is left out.
      const share = Math.round((SHADES * values[unit]) / scale(unit)) / SHADES;
      if (shares[unit] !== share)
        element.style[withSurface ? "borderColor" : "backgroundColor"] = signColour(share);
      shares[unit] = share;
    }
  }

  function mark() {
    for (const [unit, { element }] of neurons) {
      element.toggleAttribute("data-muted", canMute(stage) && isMuted(stage, unit));
      element.setAttribute("aria-pressed", state.selected?.stage === stage && state.selected.unit === unit);
    }
  }

  const heading = el(
    "div.heading",
    {},
    el("h3", {}, stage.title),
    el("span.note", {}, summary(stage, neurons.size)),
  );
  const element = el(
    "div.layer",
    { role: "group", "aria-label": stage.title, "data-nested": stage.depth > 0 },
    heading,
    field,
  );
  return { stage, element, neurons, withSurface, light, mark };
}

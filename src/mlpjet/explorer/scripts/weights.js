// The first layer's weights, laid out as the pixels that they multiply.

import { el, put, reveal, roving, section, button } from "./dom.js";
import { magnitude, number } from "./format.js";
import { canvas, legend, paintLevels, paintSigned, signColour } from "./paint.js";
import { neuronName, weightedNode, weightShape } from "./stages.js";
import { select, stages } from "./state.js";

const FIRST_SHOWN = 60;

/** One neuron's weights; with `inputs`, each times its input. Colour weights are drawn round a mid grey. */
export function weightPicture(stage, unit, inputs) {
  const [height, width, channels] = weightShape(stage);
  const { weights } = weightedNode(stage).settings;
  const own = new Float32Array(height * width * channels).map(
    (_, i) => weights[i * stage.units + unit] * (inputs?.[i] ?? 1),
  );
  const [picture, most] = [canvas(width, height), magnitude(own) || 1];
  if (channels > 1) return paintLevels(picture, channels, (i) => 0.5 + own[i] / (2 * most));
  return paintSigned(picture, (i) => Math.sign(own[i]) * (Math.abs(own[i]) / most) ** 1.4);
}

export function showWeights() {
  const stage = stages().find(weightShape);
  if (!stage) return;
  const body = section("weights");
  // One of each group in turn, so that the first few pictures differ.
  const ranked = stage.groups.flatMap((units) => units.map((unit, rank) => ({ unit, rank })));
  const units = [...ranked.sort((a, b) => a.rank - b.rank).map(({ unit }) => unit), ...stage.ungrouped];
  const key =
    weightShape(stage)[2] > 1
      ? el("p.note", {}, "Light and colour where they excite the neuron; mid grey is a weight of zero.")
      : legend([
          [signColour(1), "light here excites the neuron"],
          [signColour(-1), "light here calms it"],
        ]);

  function tile(unit) {
    const onclick = () => {
      select(stage, unit);
      reveal("neuron");
    };
    const name = `Weights of ${neuronName(stage, unit)}`;
    return el(
      "button.thumb",
      { type: "button", title: name, "aria-label": name, onclick },
      weightPicture(stage, unit),
    );
  }
  function show(count) {
    const more =
      count < units.length &&
      el(
        "div.row",
        {},
        button(`Show all ${number(units.length)}`, () => show(units.length)),
      );
    put(body, key, roving(el("div.gallery", {}, units.slice(0, count).map(tile))), more);
  }
  show(FIRST_SHOWN);
}

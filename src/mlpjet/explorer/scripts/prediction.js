// The model's answer to the input as it is now, beside its answer with no neuron muted.

import { graph } from "./content.js";
import { button, el, put, section } from "./dom.js";
import { answer, resultsOfTarget } from "./examples.js";
import { counted, largest, number, percent, range, signed } from "./format.js";
import { createMachine } from "./machine.js";
import { MOST_SERIES, seriesColour } from "./paint.js";
import { live, mutedCount, on, outputNames, outputsOf, state, target, unmuteAll } from "./state.js";

const MOST_BARS = 12;

function headline(machine, names) {
  const chosen = machine.values[target().prediction];
  if (graph.task === "classification") return names[chosen[0]];
  if (graph.task === "multilabel") return names.filter((_, i) => chosen[i]).join(", ") || "no label";
  return chosen.length === 1 ? number(chosen[0], 5) : counted(chosen.length, "value");
}

function outputRow(name, value, before, isChosen, background) {
  const attributes = { "data-value": value, "data-chosen": isChosen };
  const label = el("span.name", { title: name }, name);
  if (graph.task === "regression") {
    const change = before === undefined ? "" : `${signed(value - before)} by muting`;
    return el("li", attributes, label, el("span.note", {}, change), el("span.figure", {}, number(value, 5)));
  }
  const bar = el("i", { style: { width: percent(value), background } });
  const mark =
    before !== undefined && el("b", { style: { left: percent(before) }, title: "With no neuron muted" });
  return el("li", attributes, label, el("span.track", {}, bar, mark), el("span.figure", {}, percent(value)));
}

function truthText() {
  const results = state.example === null ? [] : resultsOfTarget();
  const truths = results.map((result) => [result.name, answer(result, "truths", state.example)]);
  if (graph.task === "multilabel" && truths.length) {
    return `True: ${truths.flatMap(([name, truth]) => (truth === "yes" ? name : [])).join(", ") || "no label"}`;
  }
  const known = truths.map(([, truth]) => truth).filter((truth) => truth !== null);
  return known.length ? `True: ${known.join("; ")}` : "";
}

export function showPrediction() {
  const [verdict, aside] = [el("output", { id: "verdict" }), el("span.note", { id: "truth" })];
  const [list, note, muting] = [
    el("ul.bars", { id: "outputs" }),
    el("p.note"),
    el("span", { id: "unmuted" }),
  ];
  const banner = el("div.muting", {}, muting, button("Unmute all", unmuteAll));
  section("prediction").append(el("div.verdict", {}, verdict, aside), list, note, banner);
  const echoes = ["input", "neuron"].map((id) => {
    const echo = el("span.echo.name", { "aria-hidden": "true" });
    document.getElementById(id).prepend(echo);
    return echo;
  });
  let unmuted;

  on("input muted member", () => {
    const [names, outputs, muted] = [outputNames(), outputsOf(live), mutedCount()];
    if (muted) (unmuted ??= createMachine()).run(state.sample);
    const before = muted ? outputsOf(unmuted) : [];
    const chosen = live.values[target().prediction];
    const isChosen = (i) => (graph.task === "classification" ? i === chosen[0] : chosen[i] === 1);
    // A few classes keep the colours that they have in the curves and on the surface.
    const colourOf = (i) => (target().classes?.length <= MOST_SERIES ? seriesColour(i) : "");
    const byChance = outputs.length > MOST_BARS && graph.task !== "regression";
    const shown = byChance
      ? largest(outputs.length, MOST_BARS, (i) => outputs[i])
      : range(Math.min(outputs.length, MOST_BARS));
    const text = headline(live, names);
    if (verdict.textContent !== text) verdict.textContent = text; // it is read aloud at each change
    const sureness = graph.task === "classification" ? ` (${percent(outputs[chosen[0]])})` : "";
    for (const echo of echoes) echo.textContent = `→ ${text}${sureness}`;
    list.hidden = graph.task === "regression" && outputs.length === 1 && !muted;
    aside.textContent = truthText();
    put(
      list,
      shown.map((i) => outputRow(names[i], outputs[i], before[i], isChosen(i), colourOf(i))),
    );
    const members = target().members.length;
    note.textContent = [
      shown.length < outputs.length
        ? `The ${byChance ? "likeliest" : "first"} ${shown.length} of ${number(outputs.length)}.`
        : "",
      members > 1 ? `${target().name}, by the whole ensemble of ${members} networks.` : "",
    ]
      .join(" ")
      .trim();
    banner.hidden = !muted;
    if (muted) {
      const chance =
        graph.task === "classification"
          ? ` (${percent(before[unmuted.values[target().prediction][0]])})`
          : "";
      muting.textContent = `${counted(muted, "neuron")} muted. With none: ${headline(unmuted, names)}${chance}.`;
    }
  });
}

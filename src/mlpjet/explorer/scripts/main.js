// Puts up the views that suit the model, and gives it a first input.

import { controls, typicalSample } from "./columns.js";
import { content, examples, exampleSample, graph } from "./content.js";
import { button, chooser } from "./dom.js";
import { showEffect } from "./effect.js";
import { counted } from "./format.js";
import { showLearning } from "./learning.js";
import { showNetwork } from "./network.js";
import { showNeuron } from "./neuron.js";
import { blankPicture, showPictureInput } from "./picture_input.js";
import { showPrediction } from "./prediction.js";
import { showResults } from "./results.js";
import { announce, showMember, state } from "./state.js";
import { showSurface, wantsSurface } from "./surface.js";
import { showTableInput } from "./table_input.js";
import { showWeights } from "./weights.js";

function facts() {
  const { picture } = content;
  const { classes } = graph.targets[0];
  const input = picture ? `${picture.width} × ${picture.height} images` : counted(controls.length, "column");
  const task = { classification: `${classes?.length} classes`, multilabel: "several labels" }[graph.task];
  return [
    input,
    graph.targets.length > 1 ? counted(graph.targets.length, "target") : (task ?? graph.task),
    graph.members.length > 1 && counted(graph.members.length, "network"),
    counted(content.parameters, "parameter"),
    examples.count && counted(examples.count, "example"),
  ];
}

function themeSwitch() {
  let dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => (dark ? "Light page" : "Dark page");
  return button(label(), ({ target }) => {
    dark = !dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    target.textContent = label();
  });
}

document.getElementById("facts").textContent = facts().filter(Boolean).join(" · ");
const names = graph.targets.map(({ name }) => name);
const chooseTarget = (place) => showMember(graph.targets[place].members[0], place);
document
  .getElementById("choices")
  .append(names.length > 1 ? chooser("Target", names, chooseTarget) : "", themeSwitch());

if (content.picture) showPictureInput();
else showTableInput();
showPrediction();
showNetwork();
showNeuron();
if (wantsSurface()) showSurface();
if (controls.length) showEffect();
if (content.results.length) showResults();
showLearning();

state.example = examples.count ? 0 : null;
state.sample = examples.count ? exampleSample(0) : content.picture ? blankPicture() : typicalSample();
announce("input", "loaded", "member", "layers", "selected");
showWeights();

// Which columns matter, and how the prediction follows one of them while the others stay as they are.

import { lineChart, onResize } from "./chart.js";
import {
  byImportance,
  controls,
  isScale,
  setIn,
  titleOf,
  valueIn,
  valuesAcross,
  written,
} from "./columns.js";
import { content, graph } from "./content.js";
import { chooser, el, put, reveal, roving, section } from "./dom.js";
import { date, extent, largest, number, percent } from "./format.js";
import { studiedRows } from "./network.js";
import { legend, MOST_SERIES, seriesColour } from "./paint.js";
import { live, on, outputNames, outputsOf, state, target } from "./state.js";
import { createSweeper } from "./sweep.js";

const [POINTS, MOST_BARS, MOST_CHOICES] = [49, 12, 500];
const isRegression = graph.task === "regression";

function importanceBars(choose) {
  const { measure, values } = content.importance[state.target];
  const top = largest(values.length, MOST_BARS, (i) => values[i]);
  const bars = top.map((i) => {
    const bar = el("i", { style: { width: percent(values[i] > 0 ? values[i] / values[top[0]] : 0) } });
    const parts = [
      el("span.name", {}, controls[i].name),
      el("span.track", {}, bar),
      el("span.figure", {}, number(values[i], 2)),
    ];
    return el(
      "button.bar",
      { type: "button", title: controls[i].name, onclick: () => choose(controls[i]) },
      parts,
    );
  });
  const meaning =
    measure === "movement"
      ? `How far the ${isRegression ? "prediction" : "probabilities"} move${isRegression ? "s" : ""} when the column is shuffled among ${studiedRows()}.`
      : `How much the ${measure} on held-out rows rose when the column was shuffled.`;
  return [el("p.note", {}, meaning, " Choose one to see its effect."), roving(el("div.bars", {}, bars))];
}

/** The outputs worth a line: the second of two classes, or else those that change most. */
function seriesOf(rows) {
  const names = outputNames();
  const ysOf = (i) => rows.map((row) => row[i]);
  const change = (i) => extent(ysOf(i)).reduce((low, high) => high - low);
  const isBinary = graph.task === "classification" && names.length === 2;
  const chosen = isBinary ? [1] : largest(names.length, MOST_SERIES, change).sort((a, b) => a - b);
  return chosen.map((i, place) => ({
    name: names[i],
    ys: ysOf(i),
    colour: seriesColour(names.length <= MOST_SERIES ? i : place),
  }));
}

/** A row for each level or word, with a dot for each series. */
function dotPlot(control, xs, series) {
  const [low, high] = isRegression ? extent(series.flatMap(({ ys }) => ys)) : [0, 1];
  const text = isRegression ? (value) => number(value, 4) : percent;
  const rows = xs.map((level, i) => {
    const dots = series.map(({ name, ys, colour }) => {
      const style = { left: percent(high > low ? (ys[i] - low) / (high - low) : 0.5), background: colour };
      return el("i", { style, title: `${name}: ${text(ys[i])}` });
    });
    const name = el("span.name", { title: level }, written(control, level));
    const figure = el("span.figure", {}, series.length === 1 && text(series[0].ys[i]));
    return el(
      "li",
      { "data-chosen": level === valueIn(state.sample, control) },
      name,
      el("span.dots", {}, dots),
      figure,
    );
  });
  return el("ul.bars", {}, rows);
}

function curve(control, xs, series, width) {
  const scale = isRegression ? {} : { yRange: [0, 1], yText: (share) => `${Math.round(100 * share)}%` };
  const marker = valueIn(state.sample, control);
  const xText = control.kind === "date" ? (days) => date(days) : undefined;
  const label = `The prediction as ${control.name} changes`;
  return lineChart({
    label,
    xs,
    series,
    marker,
    xText,
    width,
    height: 260,
    xTitle: titleOf(control),
    wholeX: control.whole,
    ...scale,
  });
}

export function showEffect() {
  const [importance, effect] = [section("importance"), section("effect")];
  const [choice, plot] = [el("div.row"), el("div.stack", { id: "effect-plot" })];
  const note = el("p.note", {}, "The other columns stay as they are in the input.");
  effect.append(choice, plot, note);
  const sweep = createSweeper();
  let [control, shownTarget, isStale] = [null, null, false];

  async function draw() {
    const [chosen, own, rows] = [control, target(), []];
    const [usual, now] = [valuesAcross(chosen, POINTS), valueIn(state.sample, chosen)];
    // A rare level is listed too while it is the input's, so that there is something to compare with.
    const xs = isScale(chosen) || usual.includes(now) ? usual : [...usual, now];

    const vary = (sample, i) => setIn(sample, chosen, xs[i]);
    await sweep(xs.length, vary, (machine) => rows.push(outputsOf(machine).slice()));
    if (own !== target()) return;
    const series = seriesOf(rows);
    const prefix = isRegression ? "" : "chance of ";
    const key = legend(series.map(({ colour, name }) => [colour, prefix + name]));
    if (series.length < outputsOf(live).length - 1) key.append(`the ${series.length} that change most`);
    put(
      plot,
      key,
      isScale(chosen) ? curve(chosen, xs, series, effect.clientWidth) : dotPlot(chosen, xs, series),
    );
  }

  /** A curve under way is finished first, so that it keeps moving while a slider is dragged. */
  async function update() {
    isStale = true;
    if (plot.ariaBusy === "true") return;
    plot.ariaBusy = "true";
    while (isStale) {
      isStale = false;
      await draw();
    }
    plot.ariaBusy = "false";
  }

  function choose(chosen) {
    const listed = byImportance().slice(0, MOST_CHOICES);
    const change = (place) => {
      control = listed[place];
      update();
    };
    control = chosen;
    put(
      choice,
      chooser(
        "Column",
        listed.map(({ name }) => name),
        change,
        listed.indexOf(chosen),
      ),
    );
    update();
  }

  on("member", () => {
    if (shownTarget === target()) return;
    shownTarget = target();
    put(
      importance,
      importanceBars((chosen) => (choose(chosen), reveal("effect"))),
    );
    choose(byImportance()[0]);
  });
  on("input muted", update);
  onResize(effect, update);
}

// How the loss fell in training, and a table model's scores on the rows that it held out.

import { lineChart, onResize } from "./chart.js";
import { content } from "./content.js";
import { el, put, section } from "./dom.js";
import { extent, number, percent, range } from "./format.js";
import { legend, seriesColour } from "./paint.js";
import { on, state, target } from "./state.js";

const WIDEST_RATIO = 30; // of losses on a linear scale
const SCORES = {
  accuracy: "Accuracy",
  log_loss: "Log-loss",
  rmse: "RMSE",
  mae: "Mean absolute error",
  r2: "R²",
};

function scoreTable({ scores, baseline, n_rows: rows, method }) {
  const text = (name, value) =>
    value === null
      ? "none"
      : name === "accuracy"
        ? percent(value)
        : number(name === "r2" ? Number(value.toFixed(4)) : value, 4);
  const lines = Object.keys(scores).map((name) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, SCORES[name] ?? name),
      [scores, baseline].map((own) => el("td", {}, text(name, own[name]))),
    ),
  );
  const heads = ["Score", "Model", "One constant guess"].map((head) => el("th", { scope: "col" }, head));
  return (
    lines.length && [
      el("p.note", {}, `Scored while fitting, on ${number(rows)} rows: ${method}.`),
      el("table.scores", {}, el("tr", {}, heads), lines),
    ]
  );
}

function curves(width) {
  const series = target().members.flatMap((member) => {
    const { training, validation } = content.curves[member];
    const faint = member !== state.member;
    return [
      { name: "training loss", ys: training, colour: seriesColour(0), faint },
      { name: "validation loss", ys: validation, colour: seriesColour(1), faint, dashed: true },
    ].filter(({ ys }) => ys.length);
  });
  if (!series.length) return el("p.note", {}, "This model has no record of its losses by epoch.");
  const xs = range(Math.max(...series.map(({ ys }) => ys.length))).map((epoch) => epoch + 1);
  const key = legend(series.filter(({ faint }) => !faint).map(({ colour, name }) => [colour, name]));
  if (series.some(({ faint }) => faint)) key.append(el("span", {}, "other members are faint"));
  const xTitle = content.validation.length ? "Stretch of training" : "Epoch";
  const chart = { label: "The loss during training", xs, series, xTitle, wholeX: true, width };
  const [least, most] = extent(series.flatMap(({ ys }) => extent(ys)));
  if (least > 0 && most > WIDEST_RATIO * least) {
    for (const each of series) each.ys = each.ys.map((loss) => Math.log10(loss));
    chart.yText = (power) => number(10 ** power, 2);
    key.append(el("span", {}, "logarithmic scale"));
  }
  return [key, lineChart(chart)];
}

export function showLearning() {
  const body = section("learning");
  const draw = () => {
    const validation = content.validation[state.target];
    put(body, curves(body.clientWidth), validation && scoreTable(validation));
  };
  on("member", draw);
  onResize(body, draw);
}

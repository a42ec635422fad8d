// A confusion matrix or residual plot whose cells lead to their examples, and the worst mistakes.

import { examples } from "./content.js";
import { chooser, el, put, roving, section } from "./dom.js";
import { answer, gallery, resultsOfTarget } from "./examples.js";
import { counted, number, percent } from "./format.js";
import { signColour } from "./paint.js";
import { on, state } from "./state.js";

const MOST_SHOWN = 24;
const MOST_NARROW = 40; // letters in all labels of a matrix that shares its row

const total = (counts) => counts.flat().reduce((sum, count) => sum + count, 0);

function summary(result) {
  const scored = total(result.counts);
  const rows =
    scored < examples.given
      ? `${number(scored)} of the ${number(examples.given)} rows given`
      : counted(scored, "row");
  const figures = result.labels
    ? [percent(1 - result.wrong / scored), ` right on ${rows}, with ${counted(result.wrong, "mistake")}.`]
    : [`RMSE ${number(result.rmse, 4)}`, ` and mean absolute error ${number(result.mae, 4)} on ${rows}.`];
  return el(
    "p",
    { id: "score" },
    el("b", {}, figures[0]),
    figures[1],
    el("span.note", {}, " Training rows tend to score better than new ones."),
  );
}

/** The outer cells of a residual plot take whatever lies beyond them. */
function between(edges, i) {
  const rising = edges[1] > edges[0];
  if (i === 0) return `${rising ? "below" : "above"} ${number(edges[1])}`;
  if (i === edges.length - 2) return `${rising ? "above" : "below"} ${number(edges[i])}`;
  return (rising ? [i, i + 1] : [i + 1, i]).map((edge) => number(edges[edge])).join(" to ");
}

function axesOf({ labels, heads, across, down }) {
  if (labels) {
    const describe = (row, column) => `True ${heads[row]}, predicted ${heads[column]}`;
    return {
      side: "True",
      rowHead: (i) => heads[i],
      columnHead: (i) => heads[i],
      describe,
      right: (row, column) => row === column,
    };
  }
  const middle = (down.length - 2) / 2;
  const centre = (edges, i) => number((edges[i] + edges[i + 1]) / 2);
  return {
    side: "True − predicted",
    rowHead: (i) => (i === middle ? "0" : centre(down, i)),
    columnHead: (i) => (i % 4 === 1 && i < across.length - 2 ? centre(across, i) : ""),
    describe: (row, column) => `Predicted ${between(across, column)}, residual ${between(down, row)}`,
    right: (row) => row === middle,
  };
}

function captionOf(result) {
  return (example) => {
    const [truth, guess] = ["truths", "predictions"].map((field) => answer(result, field, example));
    return truth === guess ? truth : [truth, el("span.wrong", {}, ` → ${guess}`)];
  };
}

function matrix(result, opened) {
  const { counts, labels } = result;
  const { side, rowHead, columnHead, describe, right } = axesOf(result);
  const most = Math.max(...counts.flat());

  function cell(count, row, column) {
    const name = `${describe(row, column)}: ${counted(count, "row")}`;
    const onclick = ({ currentTarget }) => {
      for (const other of table.querySelectorAll("button"))
        other.setAttribute("aria-pressed", other === currentTarget);
      const inside = result.byError.filter(
        (example) => result.cells[example] === row * counts[0].length + column,
      );
      const shown = inside.subarray(0, MOST_SHOWN);
      const note = shown.length
        ? `${shown.length < count ? `Here are ${shown.length}. ` : ""}Choose one to see its activations.`
        : "None of them is in this page.";
      put(opened, el("h3", {}, name), el("p.note", {}, note), gallery(shown, captionOf(result)));
    };
    const strength =
      0.06 + (labels ? 0.6 * Math.sqrt(count / most) : 0.94 * (Math.log(count) / Math.log(most + 1)) ** 2);
    const style = { background: signColour(!labels || right(row, column) ? -strength : strength) };
    const attributes = { type: "button", title: name, "aria-label": name, style, onclick };
    return el(
      "td",
      { "data-right": right(row, column) },
      count && el("button", attributes, labels && `${count}`),
    );
  }

  const head = (text, scope) => el("th", { scope, title: text }, el("span", {}, text));
  const table = el(
    labels ? "table.matrix" : "table.matrix.residuals",
    { "data-long": Boolean(labels) && counts.length > 3 && result.heads.some((text) => text.length > 3) },
    counts.map((line, row) =>
      el(
        "tr",
        {},
        head(rowHead(row), "row"),
        line.map((count, column) => cell(count, row, column)),
      ),
    ),
    el(
      "tr",
      {},
      el("td.corner"),
      counts[0].map((_, column) => head(columnHead(column), "col")),
    ),
  );
  return el(
    "div.crossed",
    {},
    el("span.title.up", {}, side),
    el("div.scroll", {}, roving(table)),
    el("span.title.across", {}, "Predicted"),
  );
}

export function showResults() {
  const [body, mistakes] = [section("results"), section("mistakes")];
  const [choice, chosen] = [el("div.row"), el("div.stack")];
  body.append(choice, chosen);
  let shownTarget;

  function show(result) {
    const opened = el(
      "div.stack",
      { id: "cell" },
      el(
        "p.note",
        {},
        `${result.labels ? "" : "A stronger colour is more rows. "}Choose a cell to see its examples.`,
      ),
    );
    document.getElementById("results-title").textContent = result.labels
      ? "Confusion matrix"
      : "Residual plot";
    body.parentElement.toggleAttribute(
      "data-wide",
      result.heads?.length > 4 && result.heads.join("  ").length > MOST_NARROW,
    );
    put(chosen, summary(result), matrix(result, opened), opened);
    const order = result.labels ? "the worst" : "the largest error";
    const note = result.worst
      ? `True → predicted, ${order} first. Choose one to see its activations.`
      : "It made none on these rows.";
    put(
      mistakes,
      el("p.note", {}, note),
      gallery(result.byError.subarray(0, result.worst), captionOf(result)),
    );
  }

  on("member", () => {
    if (shownTarget === state.target) return;
    shownTarget = state.target;
    const results = resultsOfTarget();
    for (const each of [body, mistakes]) each.parentElement.hidden = !results.length;
    put(
      choice,
      results.length > 1 &&
        chooser(
          "Output",
          results.map(({ name }) => name),
          (i) => show(results[i]),
        ),
    );
    if (results.length) show(results[0]);
  });
}

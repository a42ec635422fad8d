// A line chart, and the axes that it shares with the decision surface.

import { svg } from "./dom.js";
import { extent, number, range } from "./format.js";
import { seriesColour } from "./paint.js";

/** About `count` round numbers from `low` to `high`. */
export function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step);
  return range(Math.max(0, Math.floor(high / step + 1e-9) - first + 1) || 0).map((i) => (first + i) * step);
}

function widened([low, high], share = 0) {
  const margin = high - low > 1e-9 * Math.abs(high) ? share * (high - low) : Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

const tickText = (value) => number(value, 8);

/**
 * `series` is a list of `{ys, colour, dashed, faint}` over `xs`; `point` and `marker` show where the input is.
 * `yRange` fixes the vertical axis, and `xText` and `yText` write the ticks.
 */
export function lineChart(options) {
  const { label, xs, series, point, marker, xTitle, width, height = 230, wholeX } = options;
  const { xText = tickText, yText = tickText } = options;
  const [xLow, xHigh] = widened(extent(xs));
  const [yLow, yHigh] = options.yRange ?? widened(extent(series.flatMap(({ ys }) => extent(ys))), 0.04);
  const yTicks = ticks(yLow, yHigh, height / 50);
  const left = 12 + 7 * Math.max(2, ...yTicks.map((tick) => yText(tick).length));
  const [right, top, bottom] = [width - 16, 10, height - 38];
  const x = (value) => left + ((value - xLow) / (xHigh - xLow)) * (right - left);
  const y = (value) => bottom - ((value - yLow) / (yHigh - yLow)) * (bottom - top);
  const room = (right - left) / (40 + 7 * xText(Math.round(xHigh)).length);
  const xTicks = ticks(xLow, xHigh, room).filter((tick) => !wholeX || Number.isInteger(tick));

  const lines = series.map(({ ys, colour = seriesColour(1), dashed, faint }) => {
    const points = xs.flatMap((each, i) =>
      Number.isFinite(ys[i]) ? `${x(each).toFixed(1)} ${y(ys[i]).toFixed(1)}` : [],
    );
    const shape = { d: points.length > 0 && `M${points.join("L")}h0`, "stroke-dasharray": dashed && "6 5" };
    return svg("path", {
      class: faint ? "line faint" : points.length > 1 ? "line" : "line lone",
      stroke: colour,
      ...shape,
    });
  });
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    yTicks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
      svg("text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, yText(tick)),
    ]),
    xTicks.map((tick) => svg("text", { x: x(tick), y: bottom + 17, "text-anchor": "middle" }, xText(tick))),
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}` }),
    svg("text", { x: (left + right) / 2, y: height - 3, "text-anchor": "middle" }, xTitle),
    marker >= xLow &&
      marker <= xHigh &&
      svg("path", { class: "marker", d: `M${x(marker)} ${top}V${bottom}` }),
    lines,
    point?.every(Number.isFinite) &&
      svg("circle", { class: "point", cx: x(point[0]), cy: y(point[1]), r: 4.5 }),
  );
}

/** Call `draw` again when the element's width changes, so that a chart's text keeps its size. */
export function onResize(element, draw) {
  let width = element.clientWidth;
  addEventListener("resize", () => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    draw();
  });
}

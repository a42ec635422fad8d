// A surface to draw on with a mouse, a finger or the keyboard.

import { el } from "./dom.js";
import { clamp } from "./format.js";
import { canvas } from "./paint.js";

const KEY_STEPS = 16; // presses of an arrow key that cross the pad
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `begin()` is called before a stroke and returns its colour; `changed()` after each piece of it. */
export function createPad(width, height, penWidth, { begin, changed, clear }) {
  const surface = canvas(width, height, {
    id: "pad",
    tabindex: 0,
    role: "application",
    "aria-label": "Drawing pad. Arrow keys move the pen, Space lowers and lifts it, Delete clears.",
  });
  const context = surface.getContext("2d", { willReadFrequently: true });
  const cursor = el("i.pen");
  let [pen, isDown] = [[width / 2, height / 2], false];

  function moveTo(points) {
    context.beginPath();
    context.moveTo(...pen);
    for (pen of points) context.lineTo(pen[0] + 0.01, pen[1]); // a line of no length would leave no dot
    Object.assign(cursor.style, { left: `${(100 * pen[0]) / width}%`, top: `${(100 * pen[1]) / height}%` });
    if (!isDown) return;
    context.stroke();
    changed();
  }

  function setDown(down) {
    isDown = down;
    cursor.classList.toggle("down", down);
    if (!down) return;
    Object.assign(context, {
      strokeStyle: begin(),
      lineWidth: penWidth,
      lineCap: "round",
      lineJoin: "round",
    });
    moveTo([pen]);
  }

  function pointOf({ clientX, clientY }) {
    const box = surface.getBoundingClientRect();
    return [((clientX - box.left) * width) / box.width, ((clientY - box.top) * height) / box.height];
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    surface.setPointerCapture(event.pointerId);
    pen = pointOf(event);
    setDown(true);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!surface.hasPointerCapture(event.pointerId)) return;
    moveTo([...(event.getCoalescedEvents?.() ?? []), event].map(pointOf));
  });
  for (const name of ["pointerup", "pointercancel"]) surface.addEventListener(name, () => setDown(false));
  surface.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (move)
      moveTo([[width, height].map((side, i) => clamp(pen[i] + (move[i] * side) / KEY_STEPS, 0, side))]);
    else if (event.key === " " || event.key === "Enter") setDown(!isDown);
    else if (event.key === "Delete" || event.key === "Backspace") clear();
    else return;
    event.preventDefault();
  });
  return { element: el("div.pad", {}, surface, cursor), context };
}

// Runs the graph on many variations of the input, a few milliseconds at a time so that the page stays live.

import { copySample } from "./content.js";
import { createMachine } from "./machine.js";
import { state } from "./state.js";

const SLICE = 12; // milliseconds

/**
 * Returns `sweep(count, vary, read)`, which calls `vary(sample, i)` and then `read(machine, i)` for each `i`.
 * It resolves to false if a newer sweep has taken its place.
 */
export function createSweeper() {
  let [machine, latest] = [null, 0];
  return async (count, vary, read) => {
    const [own, sample] = [++latest, copySample(state.sample)];
    machine ??= createMachine();
    for (let i = 0; i < count;) {
      await new Promise((resume) => setTimeout(resume));
      if (own !== latest) return false;
      for (const end = performance.now() + SLICE; i < count && performance.now() < end; i++) {
        vary(sample, i);
        machine.run(sample, state.muted);
        read(machine, i);
      }
    }
    return true;
  };
}

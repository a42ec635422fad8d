// Numbers and dates as text, and a few helpers for lists of numbers.

const DAY = 86_400_000;
const formats = new Map();

export function number(value, digits = 3) {
  const size = Math.abs(value);
  let text;
  if (!Number.isFinite(value)) text = Number.isNaN(value) ? "not a number" : `${value}`;
  else if (size >= 1e12 || (size > 0 && size < 1e-4)) text = value.toExponential(Math.max(1, digits - 2));
  else {
    const shown = Math.max(digits, Math.floor(Math.log10(size || 1)) + 1);
    if (!formats.has(shown))
      formats.set(shown, new Intl.NumberFormat("en", { maximumSignificantDigits: shown }));
    text = formats.get(shown).format(value || 0);
  }
  return text.replace(/^-/, "−");
}

export const signed = (value) => (value > 0 ? "+" : "") + number(value);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Days since 1970 as year-month-day, with the time of day if asked; empty if they are no date. */
export function date(days, withTime = false) {
  const moment = new Date(Math.round(days * DAY));
  return Number.isNaN(moment.getTime()) ? "" : moment.toISOString().slice(0, withTime ? 16 : 10);
}

export const daysOf = (text) => Date.parse(text.includes("T") ? `${text}Z` : text) / DAY;
export const range = (count) => Array.from({ length: count }, (_, i) => i);
export const spread = (low, high, count) => range(count).map((i) => low + ((high - low) * i) / (count - 1));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function magnitude(values) {
  let most = 0;
  for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) > most) most = Math.abs(values[i]);
  return most;
}

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low > high ? [0, 0] : [low, high];
}

/** The places of the `most` largest of `count` scores, largest first. */
export function largest(count, most, score) {
  const best = [];
  for (let place = 0; place < count; place++) {
    const value = score(place);
    if (Number.isNaN(value) || (best.length === most && value <= best.at(-1).value)) continue;
    const at = best.findIndex((other) => value > other.value);
    best.splice(at < 0 ? best.length : at, 0, { place, value });
    if (best.length > most) best.pop();
  }
  return best.map(({ place }) => place);
}

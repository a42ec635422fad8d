// Building elements. Strings become text nodes, so that nothing a user wrote is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened; false, 0 and null are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** `tag` may carry classes, as in "p.note". */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  return fill(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Show one of the page's sections, and return the element that takes its content. */
export function section(id) {
  const card = document.getElementById(id);
  card.hidden = false;
  return card.appendChild(el("div.body"));
}

export function button(text, onclick, attributes = {}) {
  return el("button.action", { type: "button", onclick, ...attributes }, text);
}

export function chooser(label, names, choose, chosen = 0) {
  const options = names.map((name, i) => el("option", { selected: i === chosen }, name));
  const list = el("select", { "aria-label": label, onchange: () => choose(list.selectedIndex) }, options);
  return el("label.chooser", {}, el("span", {}, label), list);
}

export function reveal(id) {
  document.getElementById(id).scrollIntoView({ block: "nearest" });
}

/** The button that lies nearest above (-1) or below (1). */
function vertically(buttons, from, direction) {
  const here = from.getBoundingClientRect();
  const distances = buttons.map((other) => {
    const there = other.getBoundingClientRect();
    const down = (there.top - here.top) * direction;
    return down > here.height / 2 ? 4 * down + Math.abs(there.left - here.left) : Infinity;
  });
  const least = Math.min(...distances);
  return least < Infinity ? buttons[distances.indexOf(least)] : from;
}

/** Make many buttons one stop of the Tab key, with the arrow keys moving among them. */
export function roving(container) {
  const buttons = [...container.querySelectorAll("button")];
  buttons.forEach((each, i) => (each.tabIndex = i ? -1 : 0));
  container.addEventListener("focusin", ({ target }) => {
    if (buttons.includes(target)) for (const each of buttons) each.tabIndex = each === target ? 0 : -1;
  });
  container.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const next = {
      ArrowLeft: () => buttons[at - 1],
      ArrowRight: () => buttons[at + 1],
      ArrowUp: () => vertically(buttons, event.target, -1),
      ArrowDown: () => vertically(buttons, event.target, 1),
      Home: () => buttons[0],
      End: () => buttons.at(-1),
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next()?.focus();
  });
  return container;
}

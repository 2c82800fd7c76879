// Building the page. Strings become text nodes, never markup.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

// A button that is off keeps the focus, so that one Enter too many does nothing.
export function button(label, onclick, { off, ...attributes } = {}) {
  const behaviour = off ? { "aria-disabled": "true" } : { onclick };
  return el("button", { type: "button", id: `do-${label}`, ...behaviour, ...attributes }, label);
}

export function choice(label, options, chosen, onchange) {
  const entries = options.map((name, index) => el("option", { selected: index === chosen }, name));
  const select = el("select", { id: label, onchange: () => onchange(select.selectedIndex) }, entries);
  return el("div", { class: "choice" }, el("label", { for: label }, label), select);
}

export function card(name, tag = "span", attributes = {}) {
  if (name === "??") return el("span", { class: "card back", role: "img", "aria-label": "face down" });
  const [, rank, suit] = name.match(/^(\w+)(\W?)$/);
  const classes = `card ${/[♦♥]/.test(suit) ? "red" : ""} ${rank.length > 2 ? "word" : ""} ${attributes.class ?? ""}`;
  return el(tag, { ...attributes, class: classes }, el("b", {}, rank), suit && el("i", {}, suit));
}

let wantedFocus = null;

// Redraws the page. The focus stays on its control or, after a move, waits for the next move.
export function show(spoken, ...children) {
  const main = document.querySelector("main");
  if (main.contains(document.activeElement)) wantedFocus = document.activeElement.id;
  else if (document.activeElement !== document.body) wantedFocus = null;
  main.replaceChildren(...children);
  if (wantedFocus !== null) {
    const nextMove = wantedFocus.startsWith("move-") ? main.querySelector(".move") : null;
    (document.getElementById(wantedFocus) ?? nextMove)?.focus({ preventScroll: true });
  }
  const region = document.getElementById("spoken");
  if (region.textContent !== spoken) region.textContent = spoken;
}

export function notice(id, text) {
  document.getElementById(id).textContent = text;
}

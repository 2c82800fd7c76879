// Building the page. Strings become text nodes, never markup.

import { explain } from "./notices.js";

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");

let isWaiting = false;

// `off` is the reason why a button is disabled, which a click then shows. Such a button keeps the focus, so
// that one Enter too many does nothing. A wait disables every button that is not `instant`. The second click
// of a double click would fall on the next position, so it counts only if the button `repeats`.
export function button(label, onclick, { off, instant, repeats, ...attributes } = {}) {
  function press(event) {
    if (event.detail > 1 && !repeats) return;
    if (off) explain(sentence(off));
    else if (isWaiting && !instant) explain("Wait for the server's answer first.");
    else onclick(event);
  }
  const state = off ? { "aria-disabled": "true", title: sentence(off) } : { "data-waits": !instant };
  return el("button", { type: "button", id: `do-${label}`, onclick: press, ...state, ...attributes }, label);
}

export function setWaiting(waiting) {
  isWaiting = waiting;
  document.querySelector("main").ariaBusy = waiting;
  for (const control of document.querySelectorAll("[data-waits]")) control.ariaDisabled = waiting || null;
}

export function choice(label, options, chosen, onchange, off) {
  const entries = options.map((name, index) => el("option", { selected: index === chosen }, name));
  const select = el("select", { id: label, disabled: Boolean(off), onchange: () => onchange(select.selectedIndex) }, entries);
  return el("div", { class: "choice" }, el("label", { for: label }, label, off && ` (${off})`), select);
}

// `face` is the element to draw it on.
export function card(name, face = el("span")) {
  if (name === "??") return el("span", { class: "card back", role: "img", "aria-label": "face down" });
  const [, rank, suit] = name.match(/^(\w+)(\W?)$/);
  face.classList.add("card", ...[/[♦♥]/.test(suit) && "red", rank.length > 2 && "word"].filter(Boolean));
  face.replaceChildren(el("b", {}, rank), el("i", {}, suit));
  return face;
}

let wantedFocus = null;

// Redraws the page. The focus stays on its control or, after a move, waits for the next move or the end.
export function show(spoken, ...children) {
  const main = document.querySelector("main");
  if (main.contains(document.activeElement)) wantedFocus = document.activeElement.id;
  else if (document.activeElement !== document.body) wantedFocus = null;
  main.replaceChildren(...children);
  setWaiting(isWaiting);
  if (wantedFocus !== null) {
    const nextMove = wantedFocus.startsWith("move-") ? main.querySelector(".move, .result + #table") : null;
    (document.getElementById(wantedFocus) ?? nextMove)?.focus({ preventScroll: true });
  }
  const region = document.getElementById("spoken");
  if (region.textContent !== spoken) region.textContent = spoken;
}

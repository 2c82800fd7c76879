// A legal move as a button. The server says which moves are legal, and where they go.

import { button, el } from "./dom.js";

export function moveButton({ action, label }, spoken, hint, play, attributes = {}) {
  const advice = [hint?.labels[action], hint?.best === action && "suggested"];
  return button(label, () => play(action), {
    id: `move-${action}`,
    class: `move${hint?.best === action ? " best" : ""}`,
    "aria-label": [spoken, ...advice].filter(Boolean).join(", "),
    ...attributes,
  });
}

// The moves that are neither a cell nor a card, such as a pass or a bid.
export function choices({ moves, own = [] }, hint, play) {
  function choice(move) {
    const control = moveButton(move, move.name, hint, play);
    if (hint?.labels[move.action]) control.append(el("small", {}, hint.labels[move.action]));
    return control;
  }
  return el("div", { id: "choices" }, moves.filter(({ cell, name }) => !cell && !own.includes(name)).map(choice));
}

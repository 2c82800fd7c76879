// The table of a trick-taking game.

import { button, card, el } from "./dom.js";
import { moveButton } from "./moves.js";

// The left bower shows another suit, so it says in words that it is a trump.
function asTrump(face, title) {
  if (title) face.classList.add("trump");
  if (title === "left bower") face.append(el("small", {}, "trump"));
  return face;
}

const unbroken = (label) => label.replaceAll("-", "−").replaceAll(/ (?=−?\d)/g, "\u00a0");

export function cardTable(view, hint, play) {
  const { hands, own, marks, gone, trumps, moves, seat, seats } = view;
  const mustPickCard = moves.some(({ name }) => own.includes(name));

  function held(name) {
    const move = moves.find((legal) => legal.name === name);
    const spoken = [name, trumps[name], marks[name], gone[name]].filter(Boolean).join(", ");
    let face = el("span", { role: "img", "aria-label": spoken });
    if (move) face = moveButton(move, spoken, hint, play);
    else if (gone[name]) face.classList.add("gone");
    else if (mustPickCard) face = button(name, null, { off: view.reasons[0] ?? "that card may not be played now", class: "barred", tabindex: -1, "aria-label": spoken });
    asTrump(card(name, face), trumps[name]).classList.toggle("got", name in marks);
    if (hint?.labels[move?.action]) face.append(el("small", { class: "advice" }, hint.labels[move.action]));
    return face;
  }

  const heading = (owner) => el("h3", {}, hands[owner].is_to_move && "▶ ", owner === seat && "You, ", unbroken(hands[owner].label));
  const rival = (owner) =>
    el("div", { class: "hand rival" }, heading(owner), el("div", { class: "cards" }, hands[owner].cards.map((name) => card(name))));
  const pile = (title, plays, titles) =>
    el("div", { class: "pile" }, el("h3", {}, title),
      el("div", { class: "cards" }, plays.map(([owner, name]) =>
        el("figure", {}, asTrump(card(name), titles[name]), el("figcaption", {}, owner === seat ? "You" : hands.length > 3 ? `S${owner}` : seats[owner])))));
  // Empty places keep the table's size as the hand shrinks.
  const places = Array.from({ length: view.most_held - own.length }, () => el("span", { class: "card place" }));

  return el("div", { class: "felt tricks" },
    el("p", { id: "terms" },
      view.rules && el("span", {}, `The ${view.rules} rules`),
      view.contract && el("span", {}, view.contract),
      view.turned && el("span", {}, "Turned up for trumps: ", card(view.turned))),
    el("div", { class: "rivals" }, hands.slice(1).map((_, place) => rival((seat + 1 + place) % hands.length))),
    el("div", { class: "pair" },
      pile("This trick", view.trick, trumps),
      pile(view.new_hand && view.last_trick.length ? "End of the last hand" : "Last trick", view.last_trick, view.last_trumps)),
    el("div", { class: "hand own" }, heading(seat), el("div", { class: "cards" }, own.map(held), places)),
    el("p", { id: "marks" }, legend("+", marks), legend("−", gone), Object.keys(trumps).length > 0 && el("span", {}, "★ trump")));
}

function legend(sign, marks) {
  const groups = Object.groupBy(Object.keys(marks), (name) => marks[name]);
  return Object.entries(groups).map(([words, names]) => el("span", {}, `${sign} ${words}: ${names.join(" ")}`));
}

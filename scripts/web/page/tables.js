// Draws a position. The server says which moves are legal, and where they go.

import { card, el } from "./dom.js";

function asMove({ action, name }, hint, play, prefix = "") {
  const advice = [hint?.labels[action], hint?.best === action && "suggested"].filter(Boolean);
  return {
    id: `move-${action}`,
    class: `move${hint?.best === action ? " best" : ""}`,
    "aria-label": [prefix + name, ...advice].join(", "),
    onclick: () => play(action),
  };
}

function otherMoves(moves, hint, play) {
  return el("div", { class: "row others" }, moves.map((move) => el("button", asMove(move, hint, play), move.name)));
}

export function board({ game, cells, moves, seats, log }, hint, play) {
  const isOthello = game === "othello";
  const letters = [...(isOthello ? "abcdefgh" : "1234567")];
  const last = log.at(-1)?.split(": ")[1];

  function square(row, column) {
    const seat = cells[row][column];
    const name = isOthello ? letters[column] + (row + 1) : `column ${column + 1}, row ${cells.length - row}`;
    const isLast = isOthello ? name === last : letters[column] === last && (cells[row - 1]?.[column] ?? -1) < 0;
    const move = moves.find(({ cell }) => cell?.[0] === row && cell[1] === column);
    if (move) {
      const attributes = { ...asMove(move, hint, play, isOthello ? "" : "column "), "aria-keyshortcuts": !isOthello && move.name };
      return el("button", { ...attributes, "data-hinted": Boolean(hint) }, hint?.labels[move.action] ?? "•");
    }
    if (seat < 0) return el("span", { class: "empty" });
    return el("span", { class: `disc seat-${seat}${isLast ? " last" : ""}`, role: "img", "aria-label": `${name}: ${seats[seat]}` });
  }

  // Column by column, so that the keyboard goes from left to right, and a whole column of Connect-4 takes a click.
  const columns = letters.map((letter, column) =>
    el("div", { class: "column" },
      el("span", { class: "coordinate" }, letter),
      cells.map((_, row) => el("div", { class: "square" }, square(row, column)))));
  const numbers = el("div", { class: "numbers" }, cells.map((_, row) => el("span", { class: "coordinate" }, String(row + 1))));
  return [
    el("div", { class: `board ${game}` }, isOthello && numbers, columns),
    otherMoves(moves.filter(({ cell }) => !cell), hint, play),
  ];
}

export function cardTable({ hands, trick, last_trick, new_hand, moves, seat, seats }, hint, play) {
  const who = (owner) => (owner === seat ? "You" : seats[owner]);

  const mustPickCard = moves.some(({ name }) => hands[seat].cards.includes(name));

  function held(name) {
    const move = moves.find((legal) => legal.name === name);
    if (!move) return card(name, "span", { class: mustPickCard ? "barred" : "" });
    const face = card(name, "button", asMove(move, hint, play));
    if (hint?.labels[move.action]) face.append(el("small", {}, hint.labels[move.action]));
    return face;
  }

  function hand(owner) {
    const { label, cards, is_to_move } = hands[owner];
    return el("div", { class: `hand ${owner === seat ? "own" : "rival"}` },
      el("h3", {}, is_to_move && "▶ ", owner === seat && "You, ", label),
      el("div", { class: "cards" }, cards.map(held)));
  }

  const pile = (title, plays) =>
    el("div", { class: "pile" }, el("h3", {}, title),
      el("div", { class: "cards" }, plays.map(([owner, name]) => el("figure", {}, card(name), el("figcaption", {}, who(owner))))));

  return el("div", { class: "felt tricks" },
    el("div", { class: "pair" }, hand((seat + 1) % 3), hand((seat + 2) % 3)),
    el("div", { class: "pair" }, pile("This trick", trick), pile(new_hand && last_trick.length ? "End of the last hand" : "Last trick", last_trick)),
    hand(seat),
    otherMoves(moves.filter(({ name }) => !hands[seat].cards.includes(name)), hint, play));
}

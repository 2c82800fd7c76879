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
  return el("div", { class: "row others" }, moves.map((move) => el("button", asMove(move, hint, play), move.name, hint?.labels[move.action] && ` (${hint.labels[move.action]})`)));
}

export function plain({ lines, moves }, hint, play) {
  return [el("pre", { class: "plain" }, lines.join("\n")), otherMoves(moves, hint, play)];
}

export function board({ style, cells, last_cell, moves, seats }, hint, play) {
  const drops = style.rows.length === 0; // Discs drop into columns, so a move names no row.
  const isAt = (cell, row, column) => cell?.[0] === row && cell[1] === column;

  function square(row, column) {
    const seat = cells[row][column];
    const name = drops ? `column ${style.columns[column]}, row ${cells.length - row}` : style.columns[column] + style.rows[row];
    const move = moves.find(({ cell }) => isAt(cell, row, column));
    if (move) {
      const attributes = { ...asMove(move, hint, play, drops ? "column " : ""), "aria-keyshortcuts": drops && move.name };
      return el("button", { ...attributes, "data-hinted": Boolean(hint) }, hint?.labels[move.action] ?? "•");
    }
    if (seat < 0) return el("span", { class: "empty" });
    const last = isAt(last_cell, row, column) ? " last" : "";
    return el("span", { class: `disc seat-${seat}${last}`, role: "img", "aria-label": `${name}: ${seats[seat]}` });
  }

  // Column by column, so that the keyboard goes from left to right, and a whole column can take a click.
  const columns = style.columns.map((label, column) =>
    el("div", { class: "column" },
      el("span", { class: "coordinate" }, label),
      cells.map((_, row) => el("div", { class: "square" }, square(row, column)))));
  const rowLabels = el("div", { class: "numbers" }, style.rows.map((label) => el("span", { class: "coordinate" }, label)));
  const grid = el("div", { class: `board ${drops ? "holes" : "squares"}` }, !drops && rowLabels, columns);
  const colours = { ground: style.ground, lines: style.lines, "disc-0": style.discs[0], "disc-1": style.discs[1], ring: style.ring ?? style.discs[1] };
  for (const [name, colour] of Object.entries(colours)) grid.style.setProperty(`--${name}`, colour);
  return [grid, otherMoves(moves.filter(({ cell }) => !cell), hint, play)];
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
    el("div", { class: "rivals" }, hands.slice(1).map((_, place) => hand((seat + 1 + place) % hands.length))),
    el("div", { class: "pair" }, pile("This trick", trick), pile(new_hand && last_trick.length ? "End of the last hand" : "Last trick", last_trick)),
    hand(seat),
    otherMoves(moves.filter(({ name }) => !hands[seat].cards.includes(name)), hint, play));
}

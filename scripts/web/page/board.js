// A grid of discs.

import { el } from "./dom.js";
import { moveButton } from "./moves.js";

// Where discs drop into columns, a move names no row.
export const drops = ({ style }) => style?.rows.length === 0;

export function board(view, hint, play) {
  const { style, cells, last_cell, winning, moves, seats } = view;
  const isAt = (cell, row, column) => cell?.[0] === row && cell[1] === column;

  function square(row, column) {
    const seat = cells[row][column];
    const move = moves.find(({ cell }) => isAt(cell, row, column));
    if (move) {
      const label = hint?.labels[move.action] ?? "•";
      const attributes = { "aria-keyshortcuts": drops(view) && move.name, "data-hinted": Boolean(hint) };
      const control = moveButton(move, (drops(view) ? "column " : "") + move.name, hint, play, attributes);
      // The sign of an estimate has a line of its own, so that the figure can be large.
      control.replaceChildren(...label.split(/(?<=≈)/).map((part) => el("span", {}, part)));
      return control;
    }
    if (seat < 0) return el("span", { class: "empty" });
    const name = drops(view) ? `column ${style.columns[column]}, row ${cells.length - row}` : style.columns[column] + style.rows[row];
    const wins = winning.some((cell) => isAt(cell, row, column));
    const classes = `disc seat-${seat}${isAt(last_cell, row, column) ? " last" : ""}${wins ? " wins" : ""}`;
    return el("span", { class: classes, role: "img", "aria-label": `${name}: ${seats[seat]}${wins ? ", in the winning line" : ""}` });
  }

  // Column by column, so that the keyboard goes from left to right, and a whole column can take a click.
  const columns = style.columns.map((label, column) =>
    el("div", { class: "column" },
      el("span", { class: "coordinate" }, label),
      cells.map((_, row) => el("div", { class: "square" }, square(row, column)))));
  const rowLabels = el("div", { class: "numbers" }, style.rows.map((label) => el("span", { class: "coordinate" }, label)));
  const grid = el("div", { class: `board ${drops(view) ? "holes" : "squares"}` }, !drops(view) && rowLabels, columns);
  const properties = {
    rows: cells.length, columns: columns.length,
    ground: style.ground, lines: style.lines, "disc-0": style.discs[0], "disc-1": style.discs[1], ring: style.ring ?? style.discs[1],
  };
  for (const [name, value] of Object.entries(properties)) grid.style.setProperty(`--${name}`, value);
  return grid;
}

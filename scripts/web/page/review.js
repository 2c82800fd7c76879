// The grade of each of the person's moves, after a board game.

import { button, el } from "./dom.js";

export function reviewTable(review, goTo) {
  if (!review) return el("div", { id: "review" });
  const row = ({ number, name, label, best, verdict, exact, lost_the_game }) =>
    el("tr", { class: `${exact ? "exact" : "estimated"}${lost_the_game ? " culprit" : ""}` },
      el("td", {}, button(number, () => goTo(number), { "aria-label": `Show move ${number}` })),
      el("td", {}, `${name} (${label})`),
      el("td", {}, lost_the_game && "✕ ", verdict),
      el("td", {}, best));
  return el("div", { id: "review" },
    el("h2", {}, "Your moves"),
    el("p", { id: "summary", role: "status" }, review.summary, review.left > 0 && ` Grading, with ${review.left} to go…`),
    el("table", {}, el("tr", {}, ["Move", "Played", "Grade", "Best"].map((text) => el("th", { scope: "col" }, text))), review.moves.map(row)),
    el("p", { class: "aside" }, `${review.legend} A grade in italics is not proved.`));
}

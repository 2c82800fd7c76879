// The unfinished games of one kind, other than the one on the table.

import { button, el } from "./dom.js";
import { unfinished } from "./memory.js";

export function unfinishedList(game, currentId, takeUp) {
  function row({ id, opponent, partner, rules, variant, plies, time }) {
    const when = time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const words = [`Against ${opponent}`, partner && `with ${partner}`, rules && `${rules} rules`, variant, plies && `move ${plies}`, when].filter(Boolean).join(", ");
    return el("li", {}, button("Resume", () => takeUp(id), { id: `resume-${id}`, "aria-label": `Resume: ${words}` }), el("span", {}, words));
  }
  const others = unfinished(game).filter(({ id }) => id !== currentId);
  return others.length > 0 && [el("h2", {}, "Unfinished games"), el("ul", { id: "unfinished" }, others.map(row))];
}

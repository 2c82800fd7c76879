// The settings of the next game.

import { button, choice, el } from "./dom.js";

// `settings` is changed in place. The opponents and seats on offer follow from the variant, or from the run.
export function setup(menu, settings, redraw, start) {
  const { players, seats } = menu.variants[settings.variant] ?? menu;
  if (!players.includes(settings.opponent)) settings.opponent = players[0];
  if (settings.partner && !players.includes(settings.partner)) settings.partner = players[0];
  const runSeats = menu.seats_by_run[settings.opponent];
  const seatNames = runSeats ?? seats;
  settings.seat = Math.min(settings.seat, seatNames.length - 1);

  function pick(label, name, options, { values = options, off } = {}) {
    const choose = (index) => ((settings[name] = values[index]), redraw());
    return options.length > 0 && choice(label, options, values.indexOf(settings[name]), choose, off);
  }

  return el("div", { class: "row" },
    pick("Opponent", "opponent", players),
    settings.partner && pick("Partner", "partner", players),
    pick("Your seat", "seat", seatNames, { values: [...seatNames.keys()] }),
    pick("Rule set", "rules", menu.rules),
    pick("Size", "variant", Object.keys(menu.variants), { off: runSeats && "a run has its own" }),
    button("New game", start));
}

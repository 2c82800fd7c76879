// A board game or a card game against a player: the settings, the controls and the list of moves.

import { button, choice, el, show } from "./dom.js";
import { Sitting } from "./server.js";
import { board, cardTable } from "./tables.js";

const PAUSE_MS = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const GOALS = {
  connect_four: "Four in a line win.",
  othello: "A move must turn a line of the other side's discs. The side with more discs at the end wins.",
  euchre: "Follow suit if you can. The jack of trumps is highest, and the other jack of its colour is the next trump. A trick is a point, and the game ends at 15.",
  "euchre simple": "Trumps are random.",
  "euchre full": "The highest bidder calls trumps, and scores −5 if it takes fewer tricks than it bid.",
  sergeant_major: "Follow suit if you can. A hand scores your tricks minus your target.",
  "sergeant_major simple": "Trumps are random, and the highest score after five hands wins.",
  "sergeant_major full": "Whoever was over target gives cards to those under, and gets their highest of each suit back. The dealer calls trumps, and swaps four cards for the kitty. Twelve tricks in a hand win.",
};
const pause = () => new Promise((done) => setTimeout(done, PAUSE_MS));

export function contest(game, menu) {
  const sitting = new Sitting(game, draw, replies);
  let settings, hint;

  async function replies() {
    while (sitting.view.waiting && sitting.isShown) {
      const { opponent, cold } = sitting.view;
      sitting.say("busy", cold.includes(opponent) ? `Compiling ${opponent}, for its first move…` : `${opponent} is thinking…`);
      const [view] = await Promise.all([sitting.ask("next"), pause()]);
      sitting.take(view);
    }
  }

  const act = (label, task) => sitting.work(label, task);
  const play = (action) => act("Moving…", () => sitting.change("move", { action }));
  const goTo = (ply) => act("Replaying…", () => sitting.get(`/plies/${ply}`));

  function askHint() {
    const { id, version, cold } = sitting.view;
    sitting.work(cold.includes("hint") ? "Compiling the hints…" : "Thinking…", async () => {
      hint = { id, version, ...(await sitting.ask("hint")) };
      await sitting.get();
    });
  }

  function setup() {
    const pick = (label, name, options, value = (index) => options[index]) =>
      choice(label, options, options.findIndex((_, index) => value(index) === settings[name]), (index) => (settings[name] = value(index)));
    return el("div", { class: "row" },
      pick("Opponent", "opponent", menu.players),
      pick("Your seat", "seat", menu.seats, (index) => index),
      menu.rules.length > 0 && pick("Rules", "rules", menu.rules),
      button("New game", () => act("Setting up… A new game may need compiling.", () => sitting.start(settings))));
  }

  function replay({ ply, plies }) {
    const step = (label, sign, to) =>
      button(sign, () => goTo(to), { "aria-label": label, off: to === ply || to < 0 || to > plies });
    return el("div", { class: "row", role: "group", "aria-label": "Replay" },
      step("First", "|‹", 0), step("Back", "‹", ply - 1), step("Forward", "›", ply + 1), step("Latest", "›|", plies),
      el("span", { id: "ply", class: "aside" }, `Move ${ply} of ${plies}`));
  }

  function draw() {
    const { view } = sitting;
    settings ??= { opponent: view.opponent, seat: view.seat, rules: view.rules };
    const advice = hint?.id === view.id && hint.version === view.version && view.moves.length ? hint : null;
    const notes = [view.ply < view.plies && "Replay", view.moves.length > 0 && "Your turn", ...view.notes].filter(Boolean);
    const log = el("ol", { id: "log", tabindex: 0, "aria-label": "Moves" }, view.log.map((line) => el("li", {}, line)));
    show([view.log.at(-1), ...notes, advice?.text].filter(Boolean).join(". "),
      el("section", {},
        el("p", { id: "status", class: view.over && view.ply === view.plies && "result" }, notes.join(" · ")),
        (view.cells ? board : cardTable)(view, advice, play),
        el("p", { id: "hint" }, advice?.text),
        el("p", { class: "aside" }, GOALS[game], " ", GOALS[`${game} ${view.rules}`])),
      el("section", { class: "panel" },
        el("h2", {}, `You are ${view.seats[view.seat]}, against ${view.opponent}`),
        el("div", { class: "row" },
          button("Hint", askHint, { off: !view.moves.length, "aria-keyshortcuts": "H" }),
          button("Undo", () => act("Undoing…", () => sitting.change("undo")), { off: !view.can_undo, "aria-keyshortcuts": "U" }),
          view.can_save
            ? el("a", { class: "button", href: `api/games/${view.id}/record`, download: true }, "Download record")
            : button("Download record", null, { off: true })),
        replay(view), log,
        el("p", { class: "aside" }, `Keys: Tab or the arrows choose a move, and Enter plays it. H hints, and U undoes.${view.cells ? "" : " The record shows every hand, so it waits for the end."}`),
        el("h2", {}, "Another game"), setup()));
    log.scrollTop = log.scrollHeight;
  }

  act("Compiling the game…", () => sitting.resume());
  return sitting;
}

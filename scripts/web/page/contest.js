// A board game or a card game against a player: the table, the controls and the list of moves.

import { board, drops } from "./board.js";
import { cardTable } from "./card_table.js";
import { confirmed, rulesButton } from "./dialogs.js";
import { button, el, sentence, show } from "./dom.js";
import { choices } from "./moves.js";
import { complain } from "./notices.js";
import { OpenGame } from "./open_game.js";
import { reviewTable } from "./review.js";
import { download } from "./server.js";
import { setup } from "./setup.js";
import { unfinishedList } from "./unfinished.js";

const PAUSE_MS = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const pause = () => new Promise((done) => setTimeout(done, PAUSE_MS));

function whyNoColumn({ ply, plies, over, waiting }) {
  if (ply < plies) return "This is a replay. Go to the latest position to move.";
  if (over) return "The game is over.";
  return waiting ? "It is not your turn." : "That key names no open column.";
}

export function open(game, menu) {
  // A game that another tab left must not stand in for the run that the command named.
  const suits = ({ opponent }) => !menu.has_runs || opponent === menu.players[0];
  const openGame = new OpenGame(game, draw, { replies, defaults: { opponent: menu.players[0] }, suits });
  let settings, hint, review, reviewing;

  async function replies() {
    if (openGame.view.waiting && openGame.view.ply < openGame.view.plies) await openGame.get();
    while (openGame.view.waiting && openGame.isShown) {
      const { mover, cold } = openGame.view;
      openGame.say(cold.includes(mover) ? `Compiling ${mover}, for its first move…` : `${mover} is thinking…`);
      const [view] = await Promise.all([openGame.ask("next"), pause()]);
      openGame.take(view);
    }
    if (openGame.view.reviewed && ifCurrent(review)?.left !== 0) runReview();
  }

  const act = (label, task) => openGame.work(label, task);
  const play = (action) => act("Moving…", () => openGame.change("move", { action }));
  const goTo = (ply) => act("Replaying…", () => openGame.get(`/plies/${ply}`));
  // A hint or a review holds only for the position that it was asked in.
  const ifCurrent = (answer) => (answer?.id === openGame.view.id && answer.version === openGame.view.version ? answer : null);

  function askHint() {
    const { id, version, cold } = openGame.view;
    act(cold.includes("hint") ? "Compiling the hints…" : "Thinking…", async () => {
      hint = { id, version, ...(await openGame.ask("hint")) };
      await openGame.get();
    });
  }

  // On a phone the board is above the review, and may be off the screen.
  async function showMove(ply) {
    await goTo(ply);
    document.getElementById("table")?.scrollIntoView({ block: "nearest" });
  }

  function drawReview() {
    if (!openGame.isShown) return;
    const focused = document.activeElement.closest("#review button")?.id;
    document.getElementById("review").replaceWith(reviewTable(ifCurrent(review), showMove));
    document.getElementById(focused)?.focus({ preventScroll: true });
  }

  // It takes a request for each move, and leaves the controls free meanwhile. It goes on out of sight too.
  async function runReview() {
    const { id, version } = openGame.view, position = `${id} ${version}`;
    if (reviewing === position) return;
    reviewing = position;
    try {
      review = ifCurrent(review) ?? { id, version, moves: [], summary: "Compiling the solver…", legend: "" };
      drawReview();
      while (review.left !== 0) {
        const answer = ifCurrent({ id, version, ...(await openGame.ask("review", {}, { id, version })) });
        if (!answer) break;
        review = answer;
        drawReview();
      }
    } catch (error) {
      if (ifCurrent({ id, version }) && openGame.isShown) complain(sentence(error.message), askReview);
    }
    if (reviewing === position) reviewing = null;
  }

  function askReview() {
    complain("");
    runReview();
    document.getElementById("review").scrollIntoView({ block: "nearest" });
  }

  // The table is at the top of the page.
  const setUp = (task) => act("Setting up… A new game may need compiling.", async () => {
    await task();
    document.getElementById("table")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  });

  async function newGame() {
    if (openGame.view.in_progress && !(await confirmed("Give up this game?", "It is not finished, and a new game replaces it.", "Start a new game"))) return;
    setUp(() => openGame.start(settings));
  }

  function controls({ why_not, has_secrets, how_to_play, ply, plies }) {
    const step = (label, sign, to) => {
      const isStuck = to === ply || to < 0 || to > plies;
      return button(sign, () => goTo(to), { "aria-label": label, repeats: true, off: isStuck && `this is the ${/First|Back/.test(label) ? "first" : "latest"} position` });
    };
    return el("div", { id: "controls" },
      el("div", { class: "row" },
        button("Hint", askHint, { off: why_not.hint, "aria-keyshortcuts": "H" }),
        button("Undo", () => act("Undoing…", () => openGame.change("undo")), { off: why_not.undo, "aria-keyshortcuts": "U" }),
        !has_secrets && button("Review", askReview, { off: why_not.review }),
        rulesButton(menu.title, how_to_play)),
      el("div", { class: "row", role: "group", "aria-label": "Replay" },
        step("First", "|‹", 0), step("Back", "‹", ply - 1), step("Forward", "›", ply + 1), step("Latest", "›|", plies),
        el("span", { id: "ply", class: "aside" }, `Move ${ply} of ${plies}`)));
  }

  function panel(view) {
    const columns = drops(view) ? `1 to ${view.style.columns.length} drop a disc. ` : "";
    return el("section", { id: "panel", class: "panel" },
      reviewTable(ifCurrent(review), showMove),
      el("h2", { id: "players" }, `You are ${view.seats[view.seat]}, ${view.partner ? `with ${view.partner} as your partner, ` : ""}against ${view.opponent}`),
      el("ol", { id: "log", tabindex: 0, "aria-label": "Moves" }, view.log.map((line) => el("li", {}, line))),
      el("div", { class: "row" },
        button("Download record", () => act("Downloading…", () => download(`games/${view.id}/record`)), { off: view.why_not.record })),
      el("p", { id: "keys", class: "aside" }, `Keys: ${columns}Tab or the arrows choose a move, and Enter plays it. H hints, U undoes, and R shows the rules.`),
      el("h2", {}, "Another game"),
      setup(menu, settings, draw, newGame),
      unfinishedList(game, view.id, (id) => setUp(() => openGame.takeUp(id))));
  }

  function draw() {
    const { view } = openGame;
    settings ??= { opponent: view.opponent, partner: view.partner, seat: view.seat, rules: view.rules, variant: view.variant };
    const advice = view.moves.length ? ifCurrent(hint) : null;
    const notes = [view.ply < view.plies && "Replay", ...view.notes].filter(Boolean);
    const news = [...view.news, ...view.reasons].map(sentence).join(" ");
    const table = view.lines ? el("pre", { class: "plain" }, view.lines.join("\n")) : (view.cells ? board : cardTable)(view, advice, play);
    show([view.log.at(-1), ...notes, ...view.reasons, advice?.text].filter(Boolean).map(sentence).join(" "),
      el("div", { class: `contest ${view.hands ? "of-cards" : ""}` },
        el("p", { id: "status", class: view.over && view.ply === view.plies && "result" }, notes.join(" · ")),
        el("div", { id: "table", tabindex: -1, role: "group", "aria-label": "The table", "data-why-no-column": drops(view) && whyNoColumn(view) }, table),
        el("div", { id: "talk" },
          el("p", { id: "news" }, news),
          choices(view, advice, play),
          el("p", { id: "hint" }, advice?.text),
          view.warning && el("p", { class: "warning" }, view.warning)),
        controls(view), panel(view)));
    const log = document.getElementById("log");
    log.scrollTop = log.scrollHeight;
  }

  addEventListener("storage", ({ key }) => key?.startsWith(`${game} `) && openGame.draw()); // Another tab changed the list.
  return openGame;
}

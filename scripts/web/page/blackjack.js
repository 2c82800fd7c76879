// Lin's window: the table, and the learner's chart beside the optimal one.

import { confirmed, rulesButton } from "./dialogs.js";
import { button, card, choice, el, sentence, show } from "./dom.js";
import { OpenGame } from "./open_game.js";
import { download, request } from "./server.js";

const MAX_UPLOAD = 1_000_000;
const LETTERS = { H: "hit", S: "stay", "?": "blank" };
const signed = (value) => value.toFixed(4).replace("-", "−");

export function open(game, menu) {
  const openGame = new OpenGame(game, draw);
  let teacher = 0;

  const change = (verb, body) => () => openGame.work("Thinking…", () => openGame.change(verb, body));
  const takeLearner = (learner) => openGame.take({ ...openGame.view, learner });
  const teach = (label, ask) => openGame.work(label, async () => {
    takeLearner({ ...openGame.view.learner, told: null }); // It would seem to be about this request.
    takeLearner(await ask());
  });

  function upload(file) {
    teach("Reading the rules…", () => {
      if (file.size > MAX_UPLOAD) throw Object.assign(new Error("an upload has at most 1,000,000 bytes"), { status: 413 });
      return request("PUT", "learner/rules", file);
    });
  }

  function table(view) {
    const { why_not } = view;
    const action = (label, onclick, off) => button(label, onclick, { off, repeats: label === "Next", "aria-keyshortcuts": label[0] });
    const prompt = why_not.stay ? (why_not.next ? sentence(why_not.next) : "Press Next") : why_not.hit ? sentence(why_not.hit) : "Hit or stay?";
    const hand = ({ label, cards }) =>
      el("div", { class: "hand" }, el("h3", {}, label), el("div", { class: "cards" }, cards.map((name) => card(name))));
    const [won, pushed, lost] = view.tally;
    return el("section", { class: "round" },
      el("div", { class: "row modes", role: "group", "aria-label": "Mode" },
        view.modes.map((mode) => button(mode, change("mode", { mode }), { "aria-pressed": String(mode === view.mode) }))),
      el("div", { class: "felt blackjack" },
        el("p", { id: "terms" }, `${view.rules_name} rules`),
        hand(view.hands[0]),
        el("p", { id: "status", class: view.over && "result" }, view.result ?? prompt),
        el("p", { id: "reason" }, view.reason),
        hand(view.hands[1])),
      el("div", { class: "row actions" },
        action("Hit", change("move", { action: 1 }), why_not.hit),
        action("Stay", change("move", { action: 0 }), why_not.stay),
        action("Next", change("next"), why_not.next)),
      view.warning && el("p", { class: "warning" }, view.warning),
      el("ol", { id: "told" }, view.told.map((line) => el("li", {}, line))),
      el("div", { class: "row" },
        rulesButton(menu.title, view.how_to_play),
        el("p", { id: "tally", class: "aside" }, `${view.mode}: ${won} won, ${pushed} pushed, ${lost} lost.`)),
      el("p", { id: "keys", class: "aside" }, "Keys: H hits, S stays, N is Next, and R shows the rules."),
      view.mode === "Rule selection" && ruleTable(view.rules));
  }

  function learnerPanel(learner) {
    const picker = el("input", { type: "file", hidden: true, onchange: () => picker.files[0] && (upload(picker.files[0]), (picker.value = "")) });
    const watch = () => request("POST", "learner/watch", { teacher: learner.teachers[teacher] });
    const off = learner.fault && "the learner's file cannot be read";

    async function forget() {
      const isSure = await confirmed("Forget all that the learner knows?", "A copy stays in its folder, beside any earlier ones.", "Forget it");
      if (isSure) teach("Forgetting…", () => request("DELETE", "learner/rules"));
    }

    return el("section", { class: "panel" },
      el("h2", {}, "The learner"),
      learner.fault && el("p", { class: "warning" }, `${sentence(learner.fault)} The learner waits until you mend the file, upload another, or press Forget.`),
      el("p", { class: "aside" }, "It learns from every move at the table. Rows are its total, and columns the dealer's card. H is hit, S is stay, and a framed cell differs from optimal play."),
      el("div", { class: "charts" },
        chart("learnt", `Learnt: ${signed(learner.return)} a round`, learner.learnt, learner),
        chart("optimal", `Optimal: ${signed(learner.optimal_return)} a round`, learner.optimal, learner)),
      el("p", { class: "aside" }, "Both returns are exact. In a blank cell the learner tosses a coin. Optimal play also has a chart for soft totals, which the learner cannot tell apart."),
      el("div", { class: "row" },
        choice("Teacher", learner.teachers, teacher, (index) => (teacher = index)),
        button("Watch 10,000 rounds", () => teach("Watching… The first time, it compiles.", watch), { off })),
      el("p", { class: "aside" }, "A move that it never sees keeps the value 0, which looks better than a loss. So it learns most from random, which tries everything."),
      el("div", { class: "row" },
        button("Download Rules.txt", () => openGame.work("Downloading…", () => download("learner/rules")), { off }),
        button("Upload", () => picker.click()), picker, button("Forget", forget)),
      learner.told && el("p", { id: "replaced", class: "warning" }, learner.told));
  }

  function draw() {
    const { view } = openGame;
    const spoken = view.learner.told ? [view.learner.told] : [view.told.at(-1), ...view.hands.map((hand) => hand.label), view.result, view.reason];
    show(spoken.filter(Boolean).map(sentence).join(" "), table(view), learnerPanel(view.learner));
  }

  return openGame;
}

function chart(id, caption, rows, { up_cards, optimal }) {
  const cell = (letter, best) =>
    el("td", { class: `${LETTERS[letter]}${letter === "?" || letter === best ? "" : " differs"}` }, letter === "?" ? "" : letter);
  return el("table", { id, class: "chart" },
    el("caption", {}, caption),
    el("tr", {}, el("th"), up_cards.map((name) => el("th", { scope: "col" }, name))),
    rows.map(([total, letters], row) =>
      el("tr", {}, el("th", { scope: "row" }, total), letters.map((letter, column) => cell(letter, optimal[row][1][column])))));
}

function ruleTable(rules) {
  const row = (tag, ...cells) => el("tr", {}, cells.map((text) => el(tag, {}, String(text))));
  return el("table", { id: "rules" },
    row("th", "Rule", "Uses", "Losses", "Now"),
    row("td", "Hit below 17", "", "", "always"),
    rules.map(({ rule, uses, losses, followed }) => row("td", rule, uses, losses, followed ? "followed" : "dropped")));
}

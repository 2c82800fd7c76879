// A question before something is lost, and a game's rules.

import { button, el } from "./dom.js";

// Resolves to the answer that was pressed. The first has the focus, so it must be the harmless one.
function ask(title, paragraphs, answers) {
  const dialog = el("dialog", { "aria-label": title },
    el("h2", {}, title),
    el("div", { class: "text" }, paragraphs.map((text) => el("p", {}, text))),
    el("form", { method: "dialog", class: "row" }, answers.map((answer, place) => el("button", { value: answer, autofocus: !place }, answer))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => (dialog.remove(), done(dialog.returnValue))));
}

export async function confirmed(question, detail, yes) {
  return (await ask(question, [detail], ["Cancel", yes])) === yes;
}

export function rulesButton(title, howToPlay) {
  const off = !howToPlay && "this game's picture gives no rules";
  return button("Rules", () => ask(`The rules of ${title}`, howToPlay.split("\n"), ["Close"]), { off, instant: true, "aria-keyshortcuts": "R" });
}

// One tab's game of one kind: its requests, one at a time, and what to do when one fails.

import { button, el, sentence, setWaiting, show } from "./dom.js";
import { claim, forget, recall, remember } from "./memory.js";
import { announce, complain } from "./notices.js";
import { request } from "./server.js";

const GONE = 404, STALE = 409;
const FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 15_000;
const isPassing = ({ status }) => !status || status >= 500;

export class OpenGame {
  view = null;
  isShown = false;
  #busyWith = "";
  #kept = null;
  #retry = null;
  #failures = 0;

  // `replies` makes the moves that are not the person's. `defaults` are the settings of a first game.
  // `suits` says whether to take up a game that another tab has left.
  constructor(game, draw, { replies = () => {}, defaults = {}, suits = () => true } = {}) {
    Object.assign(this, { game, replies, defaults, suits });
    this.draw = () => this.isShown && this.view && draw();
  }

  // It goes on from where it was when the person turned to another game, perhaps in a request.
  show() {
    this.isShown = true;
    complain("");
    this.draw();
    this.#setBusy(this.#busyWith);
    if (this.view) this.work("Thinking…");
    else this.work("Compiling the game…", () => this.#resume());
  }

  // Runs the task and then the replies. Meanwhile the controls are disabled, and `label` is on show.
  async work(label, task = () => {}) {
    if (this.#busyWith || !this.isShown) return;
    clearTimeout(this.#retry);
    complain("");
    this.#setBusy(label);
    let again = () => this.work(label, task);
    try {
      await this.#orCatchUp(task);
      again = () => this.work("Trying again…");
      await this.#orCatchUp(this.replies);
      this.#failures = 0;
    } catch (error) {
      if (this.isShown) this.#fail(error, again);
    }
    this.#setBusy("");
  }

  say(label) {
    if (this.isShown) announce(label);
  }

  take(view) {
    this.view = view;
    this.#kept = remember(this.game, view);
    this.draw();
  }

  async start(settings) {
    const view = await this.#open(settings);
    forget(this.game, this.#kept?.id);
    this.take(view);
  }

  // Goes on with another unfinished game. This one stays on the list.
  async takeUp(id) {
    const refuse = (message) => Promise.reject(Object.assign(new Error(message), { status: 400 }));
    const view = await request("GET", `games/${id}`).catch((error) => {
      if (error.status !== GONE) throw error;
      forget(this.game, id);
      this.draw();
      return refuse(error.message);
    });
    if (!(await claim(this.game, id))) return refuse("that game is open in another tab");
    this.take(view);
  }

  async get(path = "") {
    this.take(await request("GET", `games/${this.view.id}${path}`));
  }

  ask(verb, body, { id, version } = this.view) {
    return request("POST", `games/${id}/${verb}`, { version, ...body });
  }

  async change(verb, body) {
    this.take(await this.ask(verb, body));
  }

  async #resume() {
    this.#kept = await recall(this.game, this.suits);
    this.take(await (this.#kept ? request("GET", `games/${this.#kept.id}`) : this.#open({})));
  }

  #open(settings) {
    return request("POST", "games", { game: this.game, ...this.defaults, ...settings });
  }

  #setBusy(label) {
    this.#busyWith = label;
    this.say(label);
    if (this.isShown) setWaiting(Boolean(label));
  }

  // The server's game may have moved on, as when an answer was lost, or it may be gone.
  async #orCatchUp(task) {
    try {
      await task();
    } catch (error) {
      if (![GONE, STALE].includes(error.status) || !this.isShown) throw error;
      if (error.status === STALE) await this.get();
      else await this.#startAgain();
      await this.replies();
      complain(error.status === STALE ? "The game had moved on, and this is how it stands." : `${sentence(error.message)} Here is a new one.`);
    }
  }

  // A run that the last server offered may be gone too.
  #startAgain() {
    return this.start(this.#kept ?? {}).catch(() => this.start({}));
  }

  #fail(error, again) {
    const message = sentence(error.message);
    if (!this.view) {
      const startAgain = () => this.work("Setting up…", () => this.#startAgain());
      show(message, el("section", { class: "panel" },
        el("h2", {}, "The game could not be opened"),
        el("p", { id: "fault" }, message),
        el("div", { class: "row" }, button("Try again", again), button("New game", startAgain))));
    } else if (this.view.waiting && isPassing(error)) {
      complain(`${message} The page will keep trying.`, again);
      this.#retry = setTimeout(() => this.work("Trying again…"), Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS));
    } else {
      complain(message, isPassing(error) && again);
    }
  }
}

import { el, sentence } from "./dom.js";
import { onKey } from "./keys.js";
import { complain } from "./notices.js";
import { request } from "./server.js";

const openGames = Object.create(null);

function open(menu, scripts) {
  const firstGame = Object.keys(menu).find((game) => menu[game].has_runs) ?? Object.keys(menu)[0];
  const game = Object.hasOwn(menu, location.hash.slice(1)) ? location.hash.slice(1) : firstGame;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${game}` ? "page" : null;
  document.querySelector("nav [aria-current]").scrollIntoView({ block: "nearest" });
  document.title = `${menu[game].title} · jaxgames`;
  document.querySelector("main").replaceChildren();
  for (const other of Object.values(openGames)) other.isShown = false;
  (openGames[game] ??= scripts[game].open(game, menu[game])).show();
}

try {
  const menu = await request("GET", "menu");
  // Each game names the script that draws it.
  const scripts = Object.fromEntries(await Promise.all(Object.entries(menu).map(async ([game, { script }]) => [game, await import(`./${script}`)])));
  document.querySelector("nav").append(...Object.entries(menu).map(([game, { title }]) => el("a", { href: `#${game}` }, title)));
  addEventListener("hashchange", () => open(menu, scripts));
  addEventListener("keydown", onKey);
  open(menu, scripts);
} catch (error) {
  complain(`The games could not be listed. ${sentence(error.message)}`, () => location.reload());
}

"""The requests that the page makes."""

from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from jaxgames.agents import available_players
from jaxgames.errors import InputError
from jaxgames.scripts.web.blackjack.window import BlackjackWindow
from jaxgames.scripts.web.contest import Contest
from jaxgames.scripts.web.guard import guard, refusal
from jaxgames.scripts.web.messages import Change, Move, NewGame, download
from jaxgames.scripts.web.open_games import GoneError, OpenGame, OpenGames, StaleError
from jaxgames.scripts.web.roster import Roster
from jaxgames.scripts.web.windows import Window

_MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_WINDOWS = [BlackjackWindow]


def make_app(runs: Sequence[Path], data_folder: Path) -> FastAPI:
    roster = Roster(runs, [window.game for window in _WINDOWS])
    windows = {window.game.name: window(roster, data_folder) for window in _WINDOWS}

    def reopen(saved: dict[str, Any]) -> OpenGame:
        window = windows.get(saved["game"])
        return window.open(saved) if window else Contest.reopened(roster, saved)

    open_games = OpenGames(data_folder / "games", reopen)
    app = FastAPI(openapi_url=None)  # Its pages of documentation would load scripts from the network.
    app.middleware("http")(guard)
    app.include_router(_game_routes(roster, windows, open_games), prefix="/api")
    for window in windows.values():
        app.include_router(window.routes(open_games), prefix="/api")
    page = {file.name: file for file in resources.files(__package__).joinpath("page").iterdir()}

    @app.get("/")
    @app.get("/{name}")
    def file(name: str = "index.html") -> Response:
        if name not in page:
            return refusal(404, "there is no such page")
        return Response(page[name].read_bytes(), media_type=_MEDIA[name.rpartition(".")[2]])

    @app.exception_handler(InputError)
    def mistake(_: Request, error: InputError) -> Response:
        message = str(error).encode(errors="replace").decode()[:400]
        return refusal({GoneError: 404, StaleError: 409}.get(type(error), 400), message)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        place = "the request" if first["type"] == "json_invalid" else first["loc"][-1]
        return refusal(400, f"{place}: {first['msg'].lower()}")

    return app


def _game_routes(roster: Roster, windows: Mapping[str, Window], open_games: OpenGames) -> APIRouter:
    api = APIRouter()

    @api.get("/menu")
    def menu() -> Any:
        scripts = {name: window.script for name, window in windows.items()}
        return {
            name: roster.menu_entry(game) | {"script": scripts.get(name, "contest.js")}
            for name, game in roster.games.items()
        }

    @api.post("/games")
    def start(new: NewGame) -> Any:
        if new.game in windows:
            return open_games.add(windows[new.game].open())
        game = roster.variant(new.game, new.opponent, new.rules, new.variant)
        partner = new.partner or ("best" if "best" in available_players(game) else None)
        return open_games.add(Contest(roster, game, new.opponent, new.seat, partner=partner))

    @api.get("/games/{name}")
    def show(name: str) -> Any:
        with open_games.held(name) as game:
            return game.shown()

    @api.get("/games/{name}/plies/{ply}")
    def replay(name: str, ply: int) -> Any:
        with open_games.held(name, Contest) as contest:
            return contest.shown(ply=ply)

    @api.post("/games/{name}/move")
    def move(name: str, move: Move) -> Any:
        return open_games.change(name, OpenGame, move.version, lambda game: game.move(move.action))

    @api.post("/games/{name}/next")
    def advance(name: str, change: Change) -> Any:
        return open_games.change(name, OpenGame, change.version, lambda game: game.advance())

    @api.post("/games/{name}/undo")
    def undo(name: str, change: Change) -> Any:
        return open_games.change(name, Contest, change.version, Contest.undo)

    @api.post("/games/{name}/hint")
    def hint(name: str, asked: Change) -> Any:
        with open_games.held(name, Contest, asked.version) as contest:
            return contest.hint()

    @api.post("/games/{name}/review")
    def review(name: str, asked: Change) -> Any:
        with open_games.held(name, Contest, asked.version) as contest:
            return contest.review()

    @api.get("/games/{name}/record")
    def record(name: str) -> Response:
        with open_games.held(name, Contest) as contest:
            return download(*contest.record())

    return api

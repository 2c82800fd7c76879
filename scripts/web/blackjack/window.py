"""The requests of the Blackjack window."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from jaxgames.blackjack.rules_file import rules_text
from jaxgames.scripts.web.blackjack.learner import GAME, StoredLearner
from jaxgames.scripts.web.blackjack.table import BlackjackTable
from jaxgames.scripts.web.messages import Change, download
from jaxgames.scripts.web.open_games import OpenGames
from jaxgames.scripts.web.roster import Roster
from jaxgames.scripts.web.windows import Window


class Mode(Change):
    mode: str


class Lesson(BaseModel):
    teacher: str


class BlackjackWindow(Window):
    game, script = GAME, "blackjack.js"

    def __init__(self, roster: Roster, data_folder: Path) -> None:
        super().__init__(roster, data_folder)
        self.learner = StoredLearner(data_folder)

    def open(self, saved: dict[str, Any] | None = None) -> BlackjackTable:
        table = BlackjackTable(self.roster, self.learner)
        if saved:
            table.restore(saved)
        return table

    def routes(self, open_games: OpenGames) -> APIRouter:
        api, learner = APIRouter(), self.learner

        def replaced(rules: bytes | None) -> dict[str, Any]:
            return {"told": learner.replace(rules), **learner.view()}

        @api.post("/games/{name}/mode")
        def set_mode(name: str, change: Mode) -> Any:
            return open_games.change(
                name, BlackjackTable, change.version, lambda table: table.set_mode(change.mode)
            )

        @api.post("/learner/watch")
        def watch(lesson: Lesson) -> Any:
            learner.watch(lesson.teacher)
            return learner.view()

        @api.get("/learner/rules")
        def rules() -> Response:
            return download("Rules.txt", rules_text(learner.policy(), GAME))

        @api.put("/learner/rules")
        async def upload(request: Request) -> Any:
            return await run_in_threadpool(replaced, await request.body())

        @api.delete("/learner/rules")
        def forget() -> Any:
            return replaced(None)

        return api

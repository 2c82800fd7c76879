"""The bodies of the page's requests, and a file as an answer."""

from fastapi import Response
from pydantic import BaseModel, StrictInt


class NewGame(BaseModel):
    game: str
    rules: str | None = None
    variant: str | None = None
    opponent: str = "best"
    partner: str | None = None
    seat: StrictInt = 0


class Change(BaseModel):
    version: StrictInt


class Move(Change):
    action: StrictInt


def download(name: str, text: str) -> Response:
    return Response(
        text, media_type="text/plain", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )

"""Keeps other sites out. Any page that the browser has open can send requests to a local port."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    response = _fault(request) or await answer(request)
    response.headers.update(_HEADERS)
    return response


def _fault(request: Request) -> Response | None:
    headers = request.headers
    host = headers.get("host", "")
    if not re.fullmatch(r"(localhost|127\.0\.0\.1)(:\d+)?", host):
        return refusal(403, "this server answers only to 127.0.0.1 and localhost")
    is_foreign = (
        headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and request.url.path != "/"
    )
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        return refusal(403, "this server answers only to its own page")
    if "transfer-encoding" in headers:
        return refusal(411, "a request must state its length")
    if int(headers.get("content-length", 0)) > MAX_BYTES:
        return refusal(413, f"an upload has at most {MAX_BYTES:,} bytes")
    return None

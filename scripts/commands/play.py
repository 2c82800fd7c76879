"""`jaxgames play`"""

import os
import socket
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from jaxgames.errors import InputError, require_extra


def play(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUN]...", help="Folders of training runs to play against."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    require_extra("play", "fastapi", "uvicorn")
    import uvicorn

    from jaxgames.scripts.web.routes import make_app

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot listen on port {port}: {reason}; choose another with --port") from None
    with listener:
        app = make_app(runs or [], platformdirs.user_data_path("jaxgames"))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        print(f"Playing at {address} (Ctrl+C stops it)", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()  # It may block.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])

"""Serves the site to this machine alone."""

import threading
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from umpire.system.errors import UmpireError

_HOSTS = ("127.0.0.1", "localhost")
_PAGES = (".html", ".csv")  # what a person asks for; all else is loaded by a page

Refresh = Callable[[str], None]  # brings a file of the site up to date


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any, directory: str, refresh: Refresh, lock: threading.Lock) -> None:
        self._refresh, self._lock = refresh, lock
        super().__init__(*arguments, directory=directory)

    def send_head(self) -> Any:
        """It refuses any other name in `Host`: that means that another site has pointed its address at this one."""
        path = self.translate_path(self.path).removeprefix(self.directory)
        if "/." in path or self.headers.get("Host", "").partition(":")[0] not in _HOSTS:
            return self.send_error(HTTPStatus.NOT_FOUND)
        path = f"{path}index.html" if path.endswith("/") else path
        del self.headers["If-Modified-Since"]  # it counts whole seconds, and a page may change twice in one
        with self._lock:
            try:
                if path.endswith(_PAGES):
                    self._refresh(path.removeprefix("/"))
            except (UmpireError, OSError) as error:
                return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, "The page cannot be built", str(error))
            return super().send_head()

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def server(folder: Path, port: int, refresh: Refresh = lambda path: None) -> ThreadingHTTPServer:
    handler = partial(_Handler, directory=str(folder.resolve()), refresh=refresh, lock=threading.Lock())
    try:
        return ThreadingHTTPServer((_HOSTS[0], port), handler)
    except OSError as error:
        raise UmpireError(f"Port {port} cannot be used: {error.strerror}. Give another --port, or 0 for any.") from None

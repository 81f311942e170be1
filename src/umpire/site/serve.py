"""Serves a built site to this machine alone."""

from __future__ import annotations

from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from umpire.system.errors import UmpireError

_HOSTS = ("127.0.0.1", "localhost")


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        """Another name in `Host` means that some other site has pointed its address at this one."""
        is_hidden = "/." in self.translate_path(self.path).removeprefix(self.directory)
        if is_hidden or self.headers.get("Host", "").partition(":")[0] not in _HOSTS:
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def server(folder: Path, port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer((_HOSTS[0], port), partial(_Handler, directory=str(folder.resolve())))
    except OSError as error:
        raise UmpireError(f"Port {port} cannot be used: {error.strerror}. Give another --port, or 0 for any.") from None

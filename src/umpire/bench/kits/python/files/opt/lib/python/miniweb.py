"""A small JSON web framework."""

import json
import logging
import re
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
_routes = []


class HttpError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def route(method, pattern):
    """The handler gets the pattern's groups, and then the body of a POST."""

    def register(handler):
        _routes.append((method, re.compile(pattern), handler))
        return handler

    return register


def serve(port, threads=True):
    HTTPServer.request_queue_size = 64
    server = (ThreadingHTTPServer if threads else HTTPServer)(("127.0.0.1", int(port)), _Handler)
    logging.info("listening on 127.0.0.1:%s", port)
    server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status, answer = 200, self._dispatch()
        except HttpError as error:
            status, answer = error.status, {"error": str(error)}
        except Exception:
            logging.exception("%s %s failed", self.command, self.path)
            status, answer = 500, {"error": "internal error"}
        data = json.dumps(answer).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def _dispatch(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for method, pattern, handler in _routes:
            if method == self.command and (found := pattern.fullmatch(self.path)):
                return handler(*found.groups(), *([json.loads(body)] if method == "POST" else []))
        raise HttpError(404, "no such route")

    def log_message(self, format, *args):
        logging.info(format, *args)

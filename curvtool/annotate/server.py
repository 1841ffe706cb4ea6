"""Serves the page on loopback, to the one browser that was given its address.

Any web page can send requests to loopback. So every path starts with a secret, the Host must be
loopback's (against DNS rebinding), and an Origin must be the page's own. No part of a request is
ever used as a file's path.
"""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import parse_qsl, unquote

from curvtool.annotate import overview
from curvtool.annotate.workspace import Workspace
from curvtool.errors import InputError

LOOPBACK = "127.0.0.1"
PORTS = range(20_000, 30_000)
MAX_BODY = 4_000_000
MEDIA = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# The report is a page of its own, which runs no script and may ask this server for nothing.
REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
Reply = tuple[bytes, str]


class Server(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        """Port 0 takes the workspace's usual one, or else any that is free."""
        self.workspace, self.token = workspace, secrets.token_urlsafe(24)
        self.assets = {
            file.name: (file.read_bytes(), media)
            for file in (files("curvtool.annotate") / "assets").iterdir()
            if (media := MEDIA.get(PurePath(file.name).suffix))
        }
        try:
            super().__init__((LOOPBACK, port or _usual_port(workspace)), _Handler)
        except (OSError, OverflowError) as error:
            if port:
                raise InputError(
                    f"port {port}: cannot be used ({error}); choose another"
                ) from error
            super().__init__((LOOPBACK, 0), _Handler)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_port}/{self.token}/"


def _usual_port(workspace: Workspace) -> int:
    """A browser keeps unsent strokes by port, so a new start finds them only on the same one."""
    return PORTS[int(workspace.id, 16) % len(PORTS)]


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def _get(self, name: str, query: str) -> Reply | None:
        workspace, values = self.server.workspace, dict(parse_qsl(query))
        match name.split("/"):
            case ["state"]:
                return _json(overview.state(workspace, values.get("image", "")))
            case ["strip"]:
                return _json(overview.strip(workspace))
            case ["branch"]:
                return _json(workspace.branch(values))
            case ["layers", layer]:
                return workspace.picture(layer, values)
            case ["results", "overlays", file]:
                return workspace.results.overlay(unquote(file, errors="surrogateescape"))
            case ["results", file]:
                return workspace.results.download(file)
        return self.server.assets.get(name or "index.html")

    def _post(self, name: str, query: str) -> Reply:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 < length <= MAX_BODY:
            raise ValueError("the request is empty or too long")
        return _json(self.server.workspace.act(name, json.loads(self.rfile.read(length))))

    def _is_allowed(self, token: str) -> bool:
        # Any port, which an SSH tunnel may change.
        host = self.headers.get("Host", "")
        return (
            host.partition(":")[0] in (LOOPBACK, "localhost")
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _answer(self, route: Callable[[str, str], Reply | None]) -> None:
        path, _, query = self.path.partition("?")
        token, slash, name = path.removeprefix("/").partition("/")
        if not (slash and self._is_allowed(token)):
            return self._refuse(
                HTTPStatus.FORBIDDEN, "Open the address that curvtool annotate printed"
            )
        try:
            reply = route(name, query)
        except InputError as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            return self._refuse(HTTPStatus.INSUFFICIENT_STORAGE, cause)
        except (KeyError, TypeError, ValueError) as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"The request is malformed ({error!r})")
        except Exception as error:  # Such as too little memory. Silence would look like a stall.
            return self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, repr(error))
        if reply is None:
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page")
        return self._send(HTTPStatus.OK, *reply, is_result=name.startswith("results/"))

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, message.encode(errors="replace"), "text/plain; charset=utf-8")

    def _send(self, status: HTTPStatus, body: bytes, media: str, is_result: bool = False) -> None:
        self.send_response(status)
        headers = HEADERS | {"Content-Type": media, "Content-Length": str(len(body))}
        if is_result:
            headers["Content-Security-Policy"] = REPORT_POLICY
        for key, value in headers.items():
            self.send_header(key, value)
        with suppress(ConnectionError):  # The tab was closed or reloaded.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not worth a line each, and their paths hold the secret."""


def _json(value: object) -> Reply:
    return json.dumps(value).encode(), "application/json"

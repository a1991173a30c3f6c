"""The API server as Traefik 2.11 must see it, in order to stand in for Nebari's 2.9.

It serves no route until it has listed the group `traefik.io`, which a Nebari's cluster lacks.
"""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from repot.model.traefik import NEWER_GROUP
from tools.sandbox.control_plane import SERVER
from tools.sandbox.servers import in_background
from tools.sandbox.settings import Port

_WATCH_SECONDS = 600


class _Handler(BaseHTTPRequestHandler):
    """Answers that the newer group is empty, and sends every other request to the API server."""

    def do_GET(self) -> None:
        if not self.path.startswith(f"/apis/{NEWER_GROUP}/"):
            self.send_response(307)
            self.send_header("Location", SERVER + self.path)
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if "watch=true" in self.path:
            time.sleep(_WATCH_SECONDS)
        else:
            self.wfile.write(json.dumps({"metadata": {"resourceVersion": "1"}}).encode())

    def log_message(self, *_: object) -> None:
        """Keep these many requests out of the sandbox's log."""


def serve_api() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", Port.OLDER_TRAEFIK_API), _Handler)
    in_background(server.serve_forever)

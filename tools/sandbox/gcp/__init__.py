"""Serve an emulated Google Cloud project, and sign its clients in."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tools.sandbox.gcp.project import Project
from tools.sandbox.gcp.records import PROJECT, REGION
from tools.sandbox.servers import in_background

__all__ = ["HOSTS", "LOGIN", "PROJECT", "REGION", "Project", "start"]

HOSTS = "*.googleapis.com"
# What `gcloud auth application-default login` leaves.
LOGIN = {
    "type": "authorized_user",
    "client_id": "testing",
    "client_secret": "testing",
    "refresh_token": "testing",
}
_AUTH_PLUGIN = """\
#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential",'
echo '"status": {"token": "testing"}}'
"""

log = logging.getLogger(__name__)


def start(programs: Path) -> int:
    """Returns the port."""
    login = Path.home() / ".config/gcloud/application_default_credentials.json"
    login.parent.mkdir(parents=True)
    login.write_text(json.dumps(LOGIN))
    plugin = programs / "gke-gcloud-auth-plugin"
    plugin.touch(mode=0o700)
    plugin.write_text(_AUTH_PLUGIN)
    project, turn = Project(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with turn:
                status, answer = project.answer(self.command, self.path, sent)
                body = json.dumps(answer).encode()
            log.info("%s %s %s", status, self.command, self.path)
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_PATCH = do_POST = do_PUT = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    in_background(server.serve_forever)
    return server.server_port

"""Another, empty cluster: the sandbox's API server with none of its objects."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from ruamel.yaml import YAML

_DISCOVERY = re.compile(r"/(version|openapi/.*|api(/v1)?|apis(/[^/]+){0,2})/?")
_NOT_FOUND = {"kind": "Status", "apiVersion": "v1", "reason": "NotFound", "code": 404}


@contextmanager
def empty_cluster(folder):
    """Variables with which the usual context leads there, and the writes that it was sent."""
    writes = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            if _DISCOVERY.fullmatch(path):
                real = upstream.get(
                    self.path, headers={"Accept": self.headers.get("Accept", "*/*")}
                )
                self.answer(real.status_code, real.content, real.headers["Content-Type"])
            elif path == "/api/v1/namespaces/kube-system":
                self.answer(200, json.dumps({"metadata": {"uid": "the-other-one"}}).encode())
            else:
                self.answer(404, json.dumps(_NOT_FOUND).encode())

        def do_PATCH(self):
            if "dryRun" not in self.path:
                writes.append((self.command, self.path))
            self.answer(200, self.rfile.read(int(self.headers.get("Content-Length", 0))))

        do_POST = do_PUT = do_DELETE = do_PATCH

        def answer(self, status, content, kind="application/json"):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    command = ["kubectl", "proxy", "--port=0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        try:
            address = proxy.stdout.readline().split()[-1]
            upstream = httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            settings = YAML(typ="safe").load(Path(os.environ["KUBECONFIG"]))
            settings["clusters"][0]["cluster"] = {
                "server": f"http://127.0.0.1:{server.server_port}"
            }
            (folder / "kubeconfig").write_text(json.dumps(settings))
            yield {"KUBECONFIG": str(folder / "kubeconfig")}, writes
        finally:
            proxy.terminate()
            server.shutdown()

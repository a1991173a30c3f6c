import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlsplit

import pytest

from repot.components.services.jupyterhub.pod.repot_hub import older_environments as environments

STORED = [{"namespace": {"name": "lab"}, "name": f"env{number}"} for number in range(5)]


class CondaStore(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bindings = body["role_bindings"]
        self.answer("/conda-store/api/v1/token/", "service", {"data": {"token": "scoped"}})

    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        size, page = int(query.get("size", 100)), int(query.get("page", 1))
        body = {"count": len(STORED), "data": STORED[(page - 1) * size : page * size]}
        self.answer("/conda-store/api/v1/environment/", "scoped", body)

    def answer(self, path, token, body):
        asked = urlsplit(self.path).path, self.headers["Authorization"]
        self.send_response(200 if asked == (path, f"Bearer {token}") else 403)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), CondaStore) as running:
        running.service = f"127.0.0.1:{running.server_port}"
        thread = threading.Thread(target=running.serve_forever, args=(0.01,))
        thread.start()
        yield running
        running.shutdown()
        thread.join()


def test_the_token_views_only_the_users_namespaces(server):
    groups = ["/teams/lab", "/with space", "/*"]

    token = environments.viewer_token(server.service, "service", ["ada"], groups, admin=False)

    assert token == "scoped"
    assert server.bindings == {
        f"{name}/*": ["viewer"] for name in ("ada", "teams--lab", "default", "filesystem", "global")
    }


def test_an_administrator_views_every_namespace(server):
    environments.viewer_token(server.service, "service", ["ada"], [], admin=True)

    assert server.bindings["*/*"] == ["viewer"]


@pytest.mark.parametrize(("size", "pages"), [(2, 3), (5, 1), (100, 1)])
def test_environments_are_gathered_from_every_page(server, size, pages):
    listing = environments.api_url(server.service, "environment")

    urls = environments.page_urls(listing, environments.count(listing, "scoped"), size)

    assert len(urls) == pages
    assert environments.names(urls, "scoped") == [f"lab-env{number}" for number in range(5)]


def test_a_refusal_is_an_error_and_not_an_empty_token(server):
    with pytest.raises(HTTPError, match="403"):
        environments.viewer_token(server.service, "stale", ["ada"], [], admin=False)

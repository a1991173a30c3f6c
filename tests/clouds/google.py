"""Google Cloud inside the test's process: the sandbox's emulator, and a fake of Cloud Storage."""

import io
import json
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from urllib3 import HTTPResponse

from tools.sandbox.gcp import LOGIN, Project


def refusal(status):
    return status, {"error": {"code": status, "message": f"refused with {status}"}}


class Storage:
    def __init__(self):
        self.buckets, self.objects = {}, {}
        self.taken = set()  # Names of other projects' buckets.

    def answer(self, method, url, sent):
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        bucket, _, name = unquote(parts.path.partition("/v1/b")[2][1:]).partition("/o")
        if not bucket:
            return self._of_project(method, sent)
        if bucket not in self.buckets:
            return refusal(404)
        if method == "POST":
            return self._upload(bucket, query, sent)
        if not name:
            return 200, self._listing(bucket, query)
        if (key := (bucket, name[1:])) not in self.objects:
            return refusal(404)
        if method == "DELETE":
            del self.objects[key]
            return 204, b""
        return 200, self.objects[key]

    def _of_project(self, method, sent):
        if method == "GET":
            return 200, {"items": [{"name": name} for name in self.buckets]}
        bucket = json.loads(sent)
        if bucket["name"] in {*self.taken, *self.buckets}:
            return refusal(409)
        return 200, self.buckets.setdefault(bucket["name"], bucket)

    def _upload(self, bucket, query, sent):
        boundary = b"\r\n" + sent.partition(b"\r\n")[0]
        about, content = (each.partition(b"\r\n\r\n")[2] for each in sent.split(boundary)[:2])
        key = bucket, json.loads(about)["name"]
        if query.get("ifGenerationMatch") == "0" and key in self.objects:
            return refusal(412)
        self.objects[key] = content
        return 200, json.loads(about)

    def _listing(self, bucket, query):
        prefix, delimiter = query.get("prefix", ""), query.get("delimiter", "\0")
        names = [name for each, name in self.objects if each == bucket and name.startswith(prefix)]
        return {"items": [{"name": it} for it in names if delimiter not in it[len(prefix) :]]}


class Google(requests.adapters.HTTPAdapter):
    """Every session that is made meanwhile talks only to this, for as long as it lives."""

    def __init__(self, patch, folder):
        super().__init__()
        self.project, self.storage = Project(), Storage()
        self.refusing = {}  # By part of a URL, the status and the answer.
        self.login = folder / "login.json"
        self.login.write_text(json.dumps(LOGIN))
        patch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(self.login))
        patch.setenv("GOOGLE_CLOUD_PROJECT", "some-other-project")
        patch.setenv("NO_GCE_CHECK", "true")
        start = requests.Session.__init__

        def start_here(session):
            start(session)
            session.get_adapter = lambda url: self

        patch.setattr(requests.Session, "__init__", start_here)

    def send(self, request, **options):
        sent = request.body.encode() if isinstance(request.body, str) else request.body or b""
        server = self.storage if "/storage/" in request.url else self.project
        refused = [answer for part, answer in self.refusing.items() if part in request.url]
        status, answer = refused[0] if refused else server.answer(request.method, request.url, sent)
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        raw = HTTPResponse(io.BytesIO(body), status=status, preload_content=False)
        return self.build_response(request, raw)

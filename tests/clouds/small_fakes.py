"""Loopback fakes of a JSON API and of an S3-compatible service, written from their documents."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

KEY, SECRET = "key-id-marker", "secret-key-marker"


@contextmanager
def serving(fake):
    """Sets `fake.url`. `fake.answer(method, path, query, headers, body)` gives status and body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def serve(self):
            url, sent = (
                urlsplit(self.path),
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
            )
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            status, body = fake.answer(self.command, unquote(url.path), query, self.headers, sent)
            self.send_response(status)
            self.send_header("Content-Type", fake.content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        fake.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield fake
        finally:
            server.shutdown()


class JsonApi:
    """`routes` maps "METHOD /path" to an answer, a status, or a function of the query."""

    content_type = "application/json"

    def __init__(self, routes):
        self.routes, self.calls = routes, []

    def answer(self, method, path, query, headers, body):
        self.calls.append(f"{method} {path}")
        self.headers = headers
        found = self.routes.get(self.calls[-1], 404)
        found = found(query) if callable(found) else found
        if found == 204:
            return 204, b""
        if isinstance(found, int) and found < 600:  # Errors may quote what they were sent.
            return found, json.dumps({"id": "error", "message": str(headers)}).encode()
        return 200, json.dumps(found).encode()


class S3Service:
    """Like the least capable ones: an upload with a checksum header is refused."""

    content_type = "application/xml"

    def __init__(self):
        self.buckets, self.settings, self.writes = {}, {}, []
        self.strangers = set()  # Buckets that anyone can use, and another customer owns.
        self.conditions = "honoured"  # Or "ignored", or "rejected".
        self.after_put = lambda objects, key: None

    def answer(self, method, path, query, headers, body):
        bucket, _, key = path.lstrip("/").partition("/")
        if f"Credential={KEY}/" not in headers.get("Authorization", ""):
            return _error(403, "InvalidAccessKeyId", headers.get("Authorization"))
        if method != "GET" and method != "HEAD":
            self.writes.append((method, path, *query))
        if not bucket:
            own = (
                f"<Bucket><Name>{it}</Name></Bucket>" for it in self.buckets.keys() - self.strangers
            )
            return 200, f"<Result><Buckets>{''.join(own)}</Buckets></Result>".encode()
        if (method, key, query) == ("PUT", "", {}):
            if bucket in self.buckets:
                return _error(409, "BucketAlreadyExists")
            self.buckets[bucket], self.settings[bucket] = {}, {"acl": headers["x-amz-acl"]}
            return 200, b""
        if bucket not in self.buckets:
            return _error(404, "NoSuchBucket")
        if key:
            return self._object(method, self.buckets[bucket], key, headers, body)
        return self._bucket(method, bucket, query, body)

    def _bucket(self, method, bucket, query, body):
        if "list-type" in query:
            within = re.escape(query["prefix"]) + ("[^/]*" if "delimiter" in query else ".*")
            keys = (it for it in sorted(self.buckets[bucket]) if re.fullmatch(within, it))
            found = "".join(f"<Contents><Key>{each}</Key></Contents>" for each in keys)
            return 200, f"<Result>{found}</Result>".encode()
        settings, name = self.settings.setdefault(bucket, {}), next(iter(query), None)
        if method == "PUT":
            settings[name] = body
        return 200, settings.get(name, b"<Nothing/>") if method == "GET" else b""

    def _object(self, method, objects, key, headers, body):
        if method == "DELETE":
            objects.pop(key, None)
            return 204, b""
        if method != "PUT":
            return (200, objects[key]) if key in objects else _error(404, "NoSuchKey")
        if any(re.search("checksum|trailer", name, re.IGNORECASE) for name in headers):
            return _error(400, "InvalidArgument")
        if headers["If-None-Match"] and self.conditions == "rejected":
            return _error(501, "NotImplemented")
        if headers["If-None-Match"] and self.conditions == "honoured" and key in objects:
            return _error(412, "PreconditionFailed")
        objects[key] = body
        self.after_put(objects, key)
        return 200, b""


def _error(status, code, message=""):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


@contextmanager
def s3_service(monkeypatch, folder):
    """With its keys in the environment, and no other source of credentials."""
    for name in (
        "AWS_PROFILE",
        "AWS_SESSION_TOKEN",
        "SPACES_ACCESS_KEY_ID",
        "SPACES_SECRET_ACCESS_KEY",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(folder / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(S3Service()) as service:
        yield service

"""A little of Azure Resource Manager and Blob Storage on loopback, from their references."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from azure.core.credentials import AccessToken

SUBSCRIPTION = "11111111-1111-1111-1111-111111111111"
KEY = base64.b64encode(b"not a real key").decode()
OWNER = {"actions": ["*"]}
CONTRIBUTOR = {"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Write"]}


class SignedIn:
    def get_token(self, *scopes, **options):
        claims = json.dumps({"oid": "the-caller", "aud": scopes[0]}).encode()
        text = base64.urlsafe_b64encode(claims).decode().rstrip("=")
        return AccessToken(f"head.{text}.tail", int(time.time()) + 3600)


class FakeAzure(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.resources = {f"/subscriptions/{SUBSCRIPTION}": {"subscriptionId": SUBSCRIPTION}}
        self.actions = {}  # The answer to each POST, by its last word.
        self.containers = {}  # By account/container, each blob's bytes by its name.
        self.leases = {}  # The metadata of each leased blob.
        self.denied = []  # Parts of paths that get 403.
        self.writes = []
        self.taken = set()  # Names that other subscriptions have.
        self.roles = [OWNER]  # The caller's, within every scope.
        self.redundancies = ["Standard_GRS", "Standard_ZRS", "Standard_LRS"]  # The region's.

    def add(self, path, **body):
        self.resources[path] = {"id": path, "name": path.rpartition("/")[2], **body}
        return self.resources[path]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if any(part in path for part in self.server.denied):
            self._fail(403, "AuthorizationFailed")
        elif path.startswith("/subscriptions"):
            self._manage(path, json.loads(body) if body else None)
        else:
            self._store(path, query, body)

    do_GET = do_PUT = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass

    def _manage(self, path, body):
        azure, (parent, _, last) = self.server, path.rpartition("/")
        if (
            self.command == "PUT"
            and parent.endswith("/roleAssignments")
            and OWNER not in azure.roles
        ):
            return self._fail(403, "AuthorizationFailed")
        if (
            parent.endswith("/storageAccounts")
            and body
            and body["sku"]["name"] not in azure.redundancies
        ):
            return self._fail(400, "RedundancyConfigurationNotAvailableInRegion")
        if last == "permissions":
            found = {"value": azure.roles}
        elif last == "checkNameAvailability":
            found = {"nameAvailable": body["name"] not in azure.taken}
        elif self.command == "PUT":
            azure.writes.append(path)
            made = body.get("properties", {}) | {"provisioningState": "Succeeded"}
            found = azure.add(path, **body | {"properties": made})
            if parent.endswith("/containers"):
                azure.containers[f"{path.split('/')[8]}/{last}"] = {}
        elif self.command == "POST":
            found = azure.actions[last] if parent in azure.resources else None
        elif last in ("subscriptions", "storageAccounts", "disks"):
            inside = [it for key, it in azure.resources.items() if key.rpartition("/")[0] == path]
            found = {"value": inside}
        else:
            found = azure.resources.get(path)
        if found is None:
            return self._fail(404, "ResourceNotFound")
        return self._reply(200, json.dumps(found).encode())

    def _store(self, path, query, body):
        _, account, container, *rest = path.split("/")
        blobs, name = self.server.containers.get(f"{account}/{container}"), "/".join(rest)
        if blobs is None:
            return self._fail(404, "ContainerNotFound")
        if not name:
            return self._reply(
                200, self._listing(blobs, query), {"Content-Type": "application/xml"}
            )
        if self.command == "PUT":
            if name in blobs and self.headers.get("If-None-Match") == "*":
                return self._fail(409, "BlobAlreadyExists")
            blobs[name] = body
            return self._reply(201)
        if name not in blobs:
            return self._fail(404, "BlobNotFound")
        if self.command == "DELETE":
            del blobs[name]
            return self._reply(202)
        size = len(blobs[name])
        return self._reply(206, blobs[name], {"Content-Range": f"bytes 0-{size - 1}/{size}"})

    def _listing(self, blobs, query):
        prefix, items = query.get("prefix", ""), []
        for name in sorted(name for name in blobs if name.startswith(prefix)):
            folder, slash, _ = name.removeprefix(prefix).partition("/")
            if slash and "delimiter" in query:
                items.append(f"<BlobPrefix><Name>{escape(prefix + folder)}/</Name></BlobPrefix>")
                continue
            held = self.server.leases.get(name)
            notes = "".join(f"<{key}>{text}</{key}>" for key, text in (held or {}).items())
            items.append(
                f"<Blob><Name>{escape(name)}</Name><Properties><BlobType>BlockBlob</BlobType>"
                f"<Content-Length>{len(blobs[name])}</Content-Length>"
                f"<LeaseStatus>{'unlocked' if held is None else 'locked'}</LeaseStatus>"
                f"</Properties><Metadata>{notes}</Metadata></Blob>"
            )
        return f"<EnumerationResults><Blobs>{''.join(items)}</Blobs></EnumerationResults>".encode()

    def _fail(self, status, code):
        error = json.dumps({"error": {"code": code, "message": code}}).encode()
        self._reply(status, error, {"x-ms-error-code": code})

    def _reply(self, status, content=b"", headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

"""A Kubernetes API that keeps objects in a dict, binds claims, and ends Jobs as a test says."""

import base64
import copy
import gzip
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from repot.model.jobs.pods import secret_names
from repot.model.values import value_at

CLAIMS, VOLUMES = "persistentvolumeclaims", "persistentvolumes"
ADDRESS = "127.0.0.1"
GROUP_PATH = re.compile(r"/api/v1|/apis/[^/]+/[^/]+")
OBJECT_PATH = re.compile(
    rf"(?:{GROUP_PATH.pattern})(?:/namespaces/([^/]+)(?=/))?/([^/]+)(?:/([^/]+))?(/log)?"
)


def plural_of(kind):
    return re.sub("ys$", "ies", re.sub("ss$", "ses", f"{kind.lower()}s"))


def key_of(manifest):
    metadata = manifest["metadata"]
    return plural_of(manifest["kind"]), metadata.get("namespace"), metadata["name"]


class Cluster:
    """Its objects go by plural, namespace and name."""

    def __init__(self):
        self.objects = {}
        self.jobs_run = []  # Their names, in order.
        self.job_outcome = lambda name, variables: (0, "")  # An exit status, and what it prints.
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system"}})

    def names(self, plural):
        return {name for kind, _, name in self.objects if kind == plural}

    def disk_of(self, claim):
        """Return the name of the volume that a claim is bound to."""
        return self.objects[CLAIMS, "dev", claim]["spec"]["volumeName"]

    def apply(self, manifest):
        key = key_of(manifest)
        before = self.objects.get(key, {"metadata": {"uid": str(uuid.uuid4())}, "status": {}})
        stored = self.objects[key] = merged(before, manifest)
        if key[0] == CLAIMS and not before["status"]:
            self._bind(stored)
        elif key[0] == "jobs" and not (stored["spec"].get("suspend") or stored["status"]):
            self._run(stored)
        elif value_at(stored, "spec.type") == "LoadBalancer":
            stored["status"] = {"loadBalancer": {"ingress": [{"ip": ADDRESS}]}}
        elif key[0] in ("deployments", "statefulsets"):
            ready = stored["spec"].get("replicas", 1)
            stored["status"] = {"replicas": ready, "readyReplicas": ready}
        return stored

    def delete(self, key):
        self.objects.pop(key, None)
        if key[0] == "namespaces":
            self.objects = {it: value for it, value in self.objects.items() if it[1] != key[2]}
        self.reclaim()

    def reclaim(self):
        """Delete each volume whose claim is gone, unless it is retained."""
        claims = {it["metadata"]["uid"] for key, it in self.objects.items() if key[0] == CLAIMS}
        for key, volume in list(self.objects.items()):
            is_deletable = value_at(volume, "spec.persistentVolumeReclaimPolicy") == "Delete"
            if is_deletable and value_at(volume, "spec.claimRef.uid") not in claims:
                del self.objects[key]

    def install(self, release):
        """Write Helm's record of a release, whose chart has no objects."""
        record = {
            "name": release["name"],
            "version": 1,
            "info": {"status": "deployed"},
            "chart": {"metadata": {"version": release.get("version")}},
            "config": release.get("values"),
        }
        packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode())))
        _, namespace, name = release_key(release)
        labels = {"owner": "helm", "status": "deployed"}
        self.apply(
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "type": "helm.sh/release.v1",
                "metadata": {"name": name, "namespace": namespace, "labels": labels},
                "data": {"release": packed.decode()},
            }
        )

    def _bind(self, claim):
        name = claim["spec"].setdefault("volumeName", f"pvc-{claim['metadata']['uid']}")
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}}
        if key_of(volume) not in self.objects:
            volume["metadata"]["annotations"] = {"pv.kubernetes.io/provisioned-by": "memory"}
            volume["spec"] = {"persistentVolumeReclaimPolicy": "Delete"}
        owner = {key: claim["metadata"][key] for key in ("namespace", "name", "uid")}
        self.apply(merged(volume, {"spec": {"claimRef": owner}}))
        claim["status"] = {"phase": "Bound"}

    def _run(self, job):
        name, namespace, uid = (job["metadata"][key] for key in ("name", "namespace", "uid"))
        spec = job["spec"]["template"]["spec"]
        last = spec["containers"][0]
        variables = {it["name"]: it.get("value") for it in last.get("env", ())}
        secret = self.objects.get(("secrets", namespace, secret_names(name)[0]), {})
        for key, text in secret.get("data", {}).items():
            variables[key] = base64.b64decode(text).decode()
        status, printed = self.job_outcome(name, variables)
        self.jobs_run.append(name)
        ended = {
            "name": last["name"],
            "image": last["image"],
            "imageID": "",
            "ready": False,
            "restartCount": 0,
            "state": {"terminated": {"exitCode": status}},
        }
        self.objects["pods", namespace, name] = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"controller-uid": uid}},
            "spec": spec,
            "status": {"phase": "Failed" if status else "Succeeded", "containerStatuses": [ended]},
            "log": printed,
        }
        job["status"] = {
            "conditions": [{"type": "Failed" if status else "Complete", "status": "True"}]
        }


def release_key(release):
    return "secrets", release["namespace"], f"sh.helm.release.v1.{release['name']}.v1"


def merged(old, patch):
    """Apply a JSON merge patch, in which null removes a key."""
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    result = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        result[key] = merged(result.get(key), value)
    return {key: value for key, value in result.items() if value is not None}


class Server(ThreadingHTTPServer):
    """Serves whichever cluster it is given, on the loopback address."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster, self.lock = Cluster(), threading.RLock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def kubeconfig(self, context):
        address = f"http://127.0.0.1:{self.server_port}"
        return {
            "clusters": [{"name": "memory", "cluster": {"server": address}}],
            "contexts": [{"name": context, "context": {"cluster": "memory"}}],
            "current-context": context,
        }


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            found = self.find(url.path.rstrip("/"), dict(parse_qsl(url.query)), body)
            content = (found if isinstance(found, str) else json.dumps(found or {})).encode()
        self.send_response(404 if found is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass

    def find(self, path, query, body):
        cluster = self.server.cluster
        if not (parts := OBJECT_PATH.fullmatch(path)):
            return discovery(path, cluster.objects)
        namespace, plural, name, log = parts.groups()
        stored = cluster.objects.get((plural, namespace, name))
        if self.command == "POST":
            kind = {"jobs": "Job", "secrets": "Secret", CLAIMS: "PersistentVolumeClaim"}[plural]
            place = {"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace}}
            return cluster.apply(merged(place, json.loads(body)))
        if self.command == "PATCH" and (stored or "apply-patch" in self.headers["Content-Type"]):
            place = {"metadata": {"name": name, "namespace": namespace}}
            patch = merged(stored or place, json.loads(body))
            if stored:
                cluster.objects[plural, namespace, name] = patch
            stored = cluster.apply(patch)
            cluster.reclaim()
        elif self.command == "DELETE":
            cluster.delete((plural, namespace, name))
        if name:
            return stored["log"] if stored and log else stored
        items = [
            item
            for key, item in cluster.objects.items()
            if key[0] == plural and namespace in (None, key[1]) and is_selected(item, query)
        ]
        return {"apiVersion": "v1", "kind": "List", "metadata": {}, "items": items}


def is_selected(item, query):
    labels = item["metadata"].get("labels", {})
    readers = {"labelSelector": labels.get, "fieldSelector": lambda path: value_at(item, path)}
    for selector, read in readers.items():
        for term in filter(None, query.get(selector, "").split(",")):
            key, operator, value = re.fullmatch("([^!=]+)(!?=)?(.*)", term).groups()
            if ((read(key) or "") == value) != (operator == "="):
                return False
    return True


def discovery(path, objects):
    """Answer the dynamic client, with just the kinds that have an object."""
    kinds = {(it["apiVersion"], it["kind"], key[1] is not None) for key, it in objects.items()}
    if GROUP_PATH.fullmatch(path):
        resources = [
            {"name": plural_of(kind), "kind": kind, "namespaced": is_namespaced, "verbs": ["list"]}
            for version, kind, is_namespaced in kinds
            if version == path.split("/", 2)[2]
        ]
        return {"kind": "APIResourceList", "resources": resources}
    groups = []
    for name, _, version in {version.partition("/") for version, _, _ in kinds if "/" in version}:
        only = {"groupVersion": f"{name}/{version}", "version": version}
        groups.append({"name": name, "versions": [only], "preferredVersion": only})
    return {"/apis": {"kind": "APIGroupList", "groups": groups}, "/version": {"major": "1"}}.get(
        path
    )

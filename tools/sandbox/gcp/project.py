"""One project's sign-in, IAM, networks and registry. What a client sends is what it reads back."""

import json
import re
from itertools import product
from urllib.parse import parse_qsl, unquote, urlsplit

from tools.sandbox.gcp.gke import Gke
from tools.sandbox.gcp.records import COMPUTE, DONE, PROJECT, REGION, Json, Records, Refusal

_ROOT = f"projects/{PROJECT}"
_LISTS = ("firewalls", "forwardingRules", "instanceGroupManagers", "machineTypes", "zones")
_CORES = (2, 4, 8, 16)
_METRICS = ("CPUS", "N2_CPUS", "NVIDIA_T4_GPUS")


class Project:
    def __init__(self) -> None:
        self.records = records = Records()
        self.gke = Gke(records)
        self._policy: Json = {"version": 1, "etag": "AA==", "bindings": []}
        records[_ROOT] = {"name": PROJECT, "projectNumber": "123456789012"}
        self.denied: set[str] = set()  # Permissions that the caller lacks.
        quotas = [{"metric": each, "limit": 1000, "usage": 0} for each in _METRICS]
        records[f"{_ROOT}/regions/{REGION}"] = {"name": REGION, "quotas": quotas}
        for letter in "abc":
            zone = {"name": f"{REGION}-{letter}", "region": f"{COMPUTE}/{_ROOT}/regions/{REGION}"}
            records[f"{_ROOT}/zones/{zone['name']}"] = zone | {"status": "UP"}
            self._add_machines(f"{_ROOT}/zones/{zone['name']}", has_gpus=letter != "c")
        for name, ranges in (("default", ()), ("lab", ("pods", "services"))):
            records[f"{_ROOT}/global/networks/{name}"] = {"name": name}
            records[f"{_ROOT}/regions/{REGION}/subnetworks/{name}"] = {
                "name": name,
                "network": f"{COMPUTE}/{_ROOT}/global/networks/{name}",
                "secondaryIpRanges": [{"rangeName": each} for each in ranges],
            }

    def _add_machines(self, zone: str, has_gpus: bool) -> None:
        for family, cores in product(("e2", "n1", "n2"), _CORES):
            name = f"{family}-standard-{cores}"
            size = {"name": name, "guestCpus": cores, "memoryMb": cores * 4096}
            self.records[f"{zone}/machineTypes/{name}"] = size
        if has_gpus:
            self.records[f"{zone}/acceleratorTypes/nvidia-tesla-t4"] = {"name": "nvidia-tesla-t4"}

    def answer(self, method: str, url: str, sent: bytes) -> tuple[int, Json]:
        parts = urlsplit(url)
        path = re.sub(r"^/(compute/|storage/)?(v\w+|beta)/", "", unquote(parts.path))
        if path == "/token":
            return 200, {"access_token": "testing", "token_type": "Bearer", "expires_in": 3600}
        path = path.replace("projects/-/", f"{_ROOT}/")
        body = dict(parse_qsl(parts.query)) | json.loads(sent or "{}")
        try:
            return 200, self._answer(method, path, body)
        except Refusal as refusal:
            return refusal.status, {"error": {"code": refusal.status, "message": str(refusal)}}

    def _answer(self, method: str, path: str, body: Json) -> Json:
        records, last = self.records, re.split("[/:]", path)[-1]
        if "/operations/" in path:
            return DONE
        if "/clusters" in path or last == "serverConfig":
            return self.gke.answer(method, path, body)
        match method, last:
            case "GET", "userinfo":
                return {"email": "ada@example.com"}
            case "GET", "disks":  # Those of every zone.
                disks = [each for key, each in records.items() if "/disks/" in key]
                return {"items": {"zones/any": {"disks": disks}}}
            case "GET", "serviceAccounts":
                return {"accounts": records.within(path)}
            case "GET", _:
                return {"items": records.within(path)} if last in _LISTS else records[path]
            case "DELETE", _:
                gone = records[path]
                del records[path]
                return DONE | {"response": {"name": gone["name"]}}
            case "POST", "b":  # A bucket, which can hold no object.
                return records.add(f"b/{body['name']}", body | {"id": body["name"]})
            case "PUT", _ if last == REGION:  # Not in the API: a test sets the quotas with it.
                records[path]["quotas"] = body["quotas"]
                return DONE
            case "POST", "testIamPermissions":
                return {"permissions": [it for it in body["permissions"] if it not in self.denied]}
            case "POST", "getIamPolicy":
                return self._policy
            case "POST", "setIamPolicy":
                self._policy = {"bindings": [], **body["policy"]}
                return self._policy
            case "POST", "serviceAccounts":
                email = f"{body['accountId']}@{PROJECT}.iam.gserviceaccount.com"
                own = {"name": f"{path}/{email}", "email": email, "uniqueId": "1" * 21}
                return records.add(
                    own["name"], body["serviceAccount"] | own | {"projectId": PROJECT}
                )
            case "POST", "repositories":
                name = f"{path}/{body['repository_id']}"
                made = {"name": name, "mode": "STANDARD_REPOSITORY"} | body
                return DONE | {"response": records.add(name, made)}
        raise Refusal(400, f"{method} {path} is not emulated.")

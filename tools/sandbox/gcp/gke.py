"""GKE's clusters and node pools, with no Kubernetes behind them."""

import base64
import re
import uuid

from tools.sandbox.gcp.records import COMPUTE, DONE, PROJECT, REGION, Json, Records, Refusal

_NODE_DEFAULTS = {"diskSizeGb": 100, "diskType": "pd-balanced", "imageType": "COS_CONTAINERD"}


class Gke:
    def __init__(self, records: Records) -> None:
        self._records = records
        self.versions = ["1.37.1-gke.100", "1.32.9-gke.1092000", "1.31.13-gke.1023000"]
        self.needs_channel = False  # True for a customer who is new since August 2026.

    def answer(self, method: str, path: str, body: Json) -> Json:
        path, _, verb = re.sub(r"/(set[A-Z]\w+)$", r":\1", path).partition(":")
        records = self._records
        match method, path.split("/")[4:]:
            case "GET", ["serverConfig"]:
                return {"validMasterVersions": self.versions}
            case "PUT", ["serverConfig"]:  # Not in GKE's API: tests change the offer with it.
                self.versions = body.get("validMasterVersions", self.versions)
                self.needs_channel = body.get("needsChannel", self.needs_channel)
            case "GET", ["clusters", _]:
                return records[path] | {"nodePools": records.within(f"{path}/nodePools")}
            case "GET", ["clusters", _, "nodePools"]:
                return {"nodePools": records.within(path)}
            case "GET", _:
                return records[path]
            case "POST", ["clusters"]:
                self._add_cluster(f"{path}/{body['cluster']['name']}", body["cluster"])
            case "POST", ["clusters", _, "nodePools"]:
                self._add_pool(path.removesuffix("/nodePools"), body["nodePool"])
            case "PUT", ["clusters", _]:
                self._update_cluster(path, body["update"])
            case "PUT", ["clusters", _, "nodePools", _]:
                self._update_pool(path, body)
            case "POST", ["clusters", _, "nodePools", _] if verb == "setSize":
                self._resize(path, body.get("nodeCount", 0))
            case "POST", ["clusters", _, "nodePools", _] if verb == "setManagement":
                records[path]["management"] = body["management"]
            case "DELETE", _ if path not in records:
                raise Refusal(404, f"{path} was not found.")
            case "DELETE", _:
                for each in [key for key in records if f"{key}/".startswith(f"{path}/")]:
                    del records[each]
            case _:
                raise Refusal(400, f"{method} {path} {verb} is not emulated.")
        return DONE

    def _offered(self, wanted: str) -> str:
        for each in self.versions:
            if re.match(rf"{re.escape(wanted)}($|[.-])", each):
                return each
        raise Refusal(400, f"Version {wanted} is unsupported.")

    def _add_cluster(self, path: str, sent: Json) -> None:
        version = self._offered(sent["initialClusterVersion"])
        if self.needs_channel and sent.get("releaseChannel", {}).get("channel") == "UNSPECIFIED":
            raise Refusal(400, "Clusters must be enrolled in a release channel.")
        issued = {"clusterCaCertificate": _encoded(f"authority {uuid.uuid4()}")}
        auth = sent.get("masterAuth", {})
        if auth.get("clientCertificateConfig", {}).get("issueClientCertificate"):
            issued |= {"clientCertificate": _encoded("client"), "clientKey": _encoded("marker-key")}
        subnet = f"projects/{PROJECT}/regions/{REGION}/subnetworks/default"
        own = {
            "status": "RUNNING",
            "location": REGION,
            "endpoint": "127.0.0.1:1",  # Nothing listens there.
            "currentMasterVersion": version,
            "currentNodeVersion": version,
            "legacyAbac": {},
            "shieldedNodes": {"enabled": True},
            "masterAuth": auth | issued,
            "networkConfig": sent.get("networkConfig", {})
            | {"network": sent["network"], "subnetwork": sent.get("subnetwork", subnet)},
        }
        self._records.add(path, sent | own)
        self._add_pool(path, {"name": "default-pool", "initialNodeCount": 1})

    def _add_pool(self, cluster_path: str, sent: Json) -> None:
        cluster, path = self._records[cluster_path], f"{cluster_path}/nodePools/{sent['name']}"
        asked, machine = sent.get("version"), sent.get("config", {}).get("machineType")
        for zone in sent.get("locations") or cluster["locations"]:
            if (
                machine
                and f"projects/{PROJECT}/zones/{zone}/machineTypes/{machine}" not in self._records
            ):
                raise Refusal(400, f"Machine type {machine} is not found in {zone}.")
        defaults = {
            "locations": cluster["locations"],
            "upgradeSettings": {"maxSurge": 1, "strategy": "SURGE"},
        }
        own: Json = {
            "status": "RUNNING",
            "version": self._offered(asked) if asked else cluster["currentMasterVersion"],
            "config": _NODE_DEFAULTS | sent.get("config", {}),
        }
        for each in own["config"].get("accelerators", ()):
            each.setdefault("gpuDriverInstallationConfig", {"gpuDriverVersion": "DEFAULT"})
        self._records.add(path, defaults | sent | own)
        self._resize(path, sent.get("initialNodeCount", 0))

    def _resize(self, path: str, size: int) -> None:
        pool = self._records[path]
        name = f"gke-{path.split('/')[5]}-{pool['name']}-grp"
        pool["instanceGroupUrls"] = []
        for zone in pool["locations"]:
            manager = f"projects/{PROJECT}/zones/{zone}/instanceGroupManagers/{name}"
            link = f"{COMPUTE}/{manager}"
            pool["instanceGroupUrls"].append(link)
            own = {"name": name, "selfLink": link, "instanceGroup": link, "targetSize": size}
            self._records[manager] = own

    def _update_cluster(self, path: str, update: Json) -> None:
        cluster = self._records[path]
        pool = update.pop("desiredNodePoolId", None)
        for key, value in update.items():
            if key == "desiredNodePoolAutoscaling":  # As on GKE, its size stays.
                self._records[f"{path}/nodePools/{pool}"]["autoscaling"] = value
            elif key == "desiredMasterVersion":
                cluster["currentMasterVersion"] = self._offered(value)
            elif key == "desiredReleaseChannel":
                cluster["releaseChannel"] = value
                for each in self._records.within(f"{path}/nodePools"):
                    each.setdefault("management", {})["autoUpgrade"] = True
            elif key == "desiredControlPlaneEndpointsConfig":
                cluster["controlPlaneEndpointsConfig"] = value
            else:
                raise Refusal(400, f"{key} is not emulated.")

    def _update_pool(self, path: str, update: Json) -> None:
        pool = self._records[path]
        for key, value in update.items():
            if key == "nodeVersion":
                pool["version"] = self._offered(value)
            elif key in ("labels", "tags", "taints"):
                pool["config"][key] = value.get(key)
            elif key == "diskSizeGb":  # Text in this request, and a number in the pool.
                pool["config"][key] = int(value)
            elif key in ("machineType", *_NODE_DEFAULTS):
                pool["config"][key] = value
            elif key not in ("name", "nodePoolId", "alt", "prettyPrint"):
                raise Refusal(400, f"{key} is not emulated.")


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()

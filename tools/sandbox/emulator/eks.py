"""One region of EKS. moto's has no add-ons or access entries, and cannot report an update."""

import base64
import json
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .access import Access
from .node_groups import NodeGroups
from .records import ACCOUNT, InUse, Json, NotFound, Refusal, Table, created, finished_update, given

if TYPE_CHECKING:
    from .side_effects import SideEffects

VERSIONS = ("1.37", "1.36", "1.35", "1.34", "1.33", "1.32", "1.31", "1.30", "1.29")
ADDON_VERSIONS = {
    "aws-ebs-csi-driver": "v1.51.1-eksbuild.1",
    "aws-efs-csi-driver": "v2.1.13-eksbuild.1",
    "coredns": "v1.11.3-eksbuild.1",
    "eks-pod-identity-agent": "v1.3.9-eksbuild.3",
    "kube-proxy": "v1.34.0-eksbuild.2",
    "snapshot-controller": "v8.3.0-eksbuild.1",
    "vpc-cni": "v1.20.4-eksbuild.1",
}
_NETWORK_SCHEMA: Json = {"definitions": {"Env": {"properties": {"ENABLE_PREFIX_DELEGATION": {}}}}}
LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"]


class Cluster:
    def __init__(self, description: Json, effects: "SideEffects") -> None:
        self.description = description
        self.node_groups = NodeGroups(description, effects)
        self.access = Access(description)
        self.addons = Table[Json]("addon")

    def answer(self, method: str, path: list[str], request: Json) -> Json:
        match method, path:
            case "GET", []:
                return {"cluster": self.description}
            case "GET", ["updates", identifier]:
                return finished_update(identifier)
            case "POST", ["updates" | "update-config"] | ["encryption-config", "associate"]:
                self._update(given(request))
                return finished_update()
            case _, ["node-groups", *rest]:
                return self.node_groups.answer(method, rest, request)
            case _, ["access-entries", *rest]:
                return self.access.answer(method, rest, request)
            case _, ["addons", *rest]:
                return self._answer_addons(method, rest, request)
        raise NotFound(f"Not emulated: {method} {path}")

    def records(self) -> Iterator[tuple[str, Json]]:
        """Everything that can be tagged, with its ARN."""
        yield self.description["arn"], self.description
        for key, table in (
            ("nodegroupArn", self.node_groups.groups),
            ("accessEntryArn", self.access.entries),
            ("addonArn", self.addons),
        ):
            yield from ((record[key], record) for record in table.values())

    def _update(self, request: Json) -> None:
        if version := request.get("version"):
            _require_offered(version)
            if VERSIONS.index(self.description["version"]) - VERSIONS.index(version) != 1:
                raise Refusal(f"Unsupported Kubernetes minor version update to {version}")
        if access := request.get("accessConfig"):
            self.access.check_mode_change(access["authenticationMode"])
        for key, value in request.items():
            old = self.description.get(key)
            self.description[key] = old | value if isinstance(old, dict) else value

    def _answer_addons(self, method: str, path: list[str], request: Json) -> Json:
        match method, path:
            case "GET", []:
                return {"addons": sorted(self.addons)}
            case "POST", []:
                return {"addon": self._create_addon(request)}
            case "GET", [name]:
                return {"addon": self.addons[name]}
            case "DELETE", [name]:
                return {"addon": self.addons.remove(name)}
            case "POST", [name, "update"]:
                self.addons[name] |= given(request)
                return finished_update()
        raise NotFound(f"Not emulated: {method} addons {path}")

    def _create_addon(self, request: Json) -> Json:
        name = request["addonName"]
        self.addons.check_free(name)
        if name not in ADDON_VERSIONS:
            raise Refusal(f"Addon {name} is not supported. Known: {', '.join(ADDON_VERSIONS)}")
        arn = self.description["arn"].replace(":cluster/", ":addon/")
        defaults = {
            "addonArn": f"{arn}/{name}/{uuid.uuid4()}",
            "addonVersion": ADDON_VERSIONS[name],
            "clusterName": self.description["name"],
            "health": {"issues": []},
        }
        self.addons[name] = created(defaults, request)
        return self.addons[name]


class Eks:
    def __init__(self, region: str, cluster_authority: bytes, effects: "SideEffects") -> None:
        self._region, self._authority, self._effects = region, cluster_authority, effects
        self._clusters = Table[Cluster]("cluster")
        self._answered: dict[tuple[str, ...], Json] = {}

    def answer(self, method: str, path: list[str], request: Json) -> Json:
        """`request` holds the body's fields, and the query's as lists."""
        if not (token := request.get("clientRequestToken")):
            return self._answer(method, path, request)
        # An SDK that loses an answer sends the same token again, and EKS then acts only once.
        key = (token, *path)
        if key not in self._answered:
            self._answered[key] = self._answer(method, path, request)
        return self._answered[key]

    def _answer(self, method: str, path: list[str], request: Json) -> Json:
        match method, path:
            case "GET", ["cluster-versions"]:
                return {"clusterVersions": _versions(request)}
            case "GET", ["addons", "supported-versions"]:
                return {"addons": [_addon_versions(request)]}
            case "GET", ["addons", "configuration-schemas"]:
                return {"configurationSchema": json.dumps(_NETWORK_SCHEMA)}
            case "GET", ["clusters"]:
                return {"clusters": sorted(self._clusters)}
            case "POST", ["clusters"]:
                return {"cluster": self._create(request)}
            case "DELETE", ["clusters", name]:
                return {"cluster": self._delete(name)}
            case _, ["clusters", name, *rest]:
                return self._clusters[name].answer(method, rest, request)
            case _, ["tags", arn]:
                return self._answer_tags(arn, request)
        raise NotFound(f"Not emulated: {method} {path}")

    def newest_cluster(self) -> Json | None:
        return next((each.description for each in reversed(self._clusters.values())), None)

    def _create(self, request: Json) -> Json:
        name, identifier = request["name"], uuid.uuid4().hex.upper()
        self._clusters.check_free(name)
        _require_offered(request.get("version", VERSIONS[0]))
        issuer = f"https://oidc.eks.{self._region}.amazonaws.com/id/{identifier}"
        defaults = {
            "arn": f"arn:aws:eks:{self._region}:{ACCOUNT}:cluster/{name}",
            "version": VERSIONS[0],
            "platformVersion": "eks.4",
            "endpoint": f"https://{identifier}.gr7.{self._region}.eks.amazonaws.com",
            "certificateAuthority": {"data": base64.b64encode(self._authority).decode()},
            "identity": {"oidc": {"issuer": issuer}},
            "logging": {"clusterLogging": [{"types": LOG_TYPES, "enabled": False}]},
            "upgradePolicy": {"supportType": "EXTENDED"},
        }
        cluster = created(defaults, request)
        # EKS never says whether the creator was made an administrator.
        mode = request.get("accessConfig", {}).get("authenticationMode", "CONFIG_MAP")
        cluster["accessConfig"] = {"authenticationMode": mode}
        network = {"serviceIpv4Cidr": "172.20.0.0/16", "ipFamily": "ipv4"}
        cluster["kubernetesNetworkConfig"] = network | request.get("kubernetesNetworkConfig", {})
        vpc = request["resourcesVpcConfig"]
        cluster["resourcesVpcConfig"] = {
            "endpointPublicAccess": True,
            "endpointPrivateAccess": False,
            "publicAccessCidrs": ["0.0.0.0/0"],
            **vpc,
            **self._effects.add_security_group(name, vpc["subnetIds"]),
        }
        self._clusters[name] = Cluster(cluster, self._effects)
        return cluster

    def _delete(self, name: str) -> Json:
        cluster = self._clusters[name]
        if cluster.node_groups.groups:
            raise InUse("Cluster has nodegroups attached")
        vpc = cluster.description["resourcesVpcConfig"]
        self._effects.remove_security_group(vpc["clusterSecurityGroupId"])
        return self._clusters.remove(name).description

    def _answer_tags(self, arn: str, request: Json) -> Json:
        records = Table[Json]("resource")
        for cluster in self._clusters.values():
            records.update(cluster.records())
        tags = records[arn]["tags"] | request.get("tags", {})
        records[arn]["tags"] = {
            k: v for k, v in tags.items() if k not in request.get("tagKeys", [])
        }
        return {"tags": records[arn]["tags"]}


def _require_offered(version: str) -> None:
    if version not in VERSIONS:
        raise Refusal(f"unsupported Kubernetes version {version}")


def _versions(request: Json) -> list[Json]:
    wanted = VERSIONS[:1] if request.get("defaultOnly") == ["true"] else VERSIONS
    return [
        {
            "clusterVersion": version,
            "clusterType": "eks",
            "defaultVersion": version == VERSIONS[0],
            "versionStatus": "STANDARD_SUPPORT" if version in VERSIONS[:3] else "EXTENDED_SUPPORT",
        }
        for version in wanted
        if version in request.get("clusterVersions", VERSIONS)
    ]


def _addon_versions(request: Json) -> Json:
    """The usual one is newer with each version of Kubernetes, and is not the newest."""
    (name,), (version,) = request["addonName"], request["kubernetesVersion"]
    start, minor = ADDON_VERSIONS[name].partition("-")[0], version.partition(".")[2]
    offered = [
        {
            "addonVersion": f"{start}-eksbuild.{build}",
            "compatibilities": [{"clusterVersion": version, "defaultVersion": build == minor}],
        }
        for build in ("99", minor)
    ]
    return {"addonName": name, "addonVersions": offered}

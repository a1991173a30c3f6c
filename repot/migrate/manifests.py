"""Kubernetes objects from either side, reduced to the fields that someone chose."""

import base64
from typing import Any

from repot.migrate.releases import RELEASE
from repot.migrate.sdk_classes import convert
from repot.model.properties import UNKNOWN, Properties
from repot.tfstate.resources import LegacyResource

# An attribute of our own: the keys of a claim's spec that OpenTofu itself sent.
SENT = "sent fields"
_PROVIDER_ONLY = ("id", "timeouts", "status", "default_secret_name")
_ASSIGNED = {
    "claimRef",
    "clusterIP",
    "clusterIPs",
    "generation",
    "ipFamilies",
    "nodePort",
    "resourceVersion",
    "uid",
}
_SERVER_DEFAULTS: dict[str, list[Any]] = {
    "allocateLoadBalancerNodePorts": [True],
    "defaultMode": [0o644],
    "dnsPolicy": ["ClusterFirst"],
    "externalTrafficPolicy": ["Cluster"],
    "failureThreshold": [3],
    "imagePullPolicy": ["IfNotPresent"],
    "internalTrafficPolicy": ["Cluster"],
    "ipFamilyPolicy": ["SingleStack"],
    "maxSurge": ["25%"],
    "maxUnavailable": ["25%", 1],
    "periodSeconds": [10],
    "progressDeadlineSeconds": [600],
    "protocol": ["TCP"],
    "reclaimPolicy": ["Delete"],
    "restartPolicy": ["Always"],
    "revisionHistoryLimit": [10],
    "schedulerName": ["default-scheduler"],
    "scheme": ["HTTP"],
    "sessionAffinity": ["None"],
    "successThreshold": [1],
    "terminationGracePeriodSeconds": [30],
    "terminationMessagePath": ["/dev/termination-log"],
    "terminationMessagePolicy": ["File"],
    "type": ["ClusterIP", "Opaque", "RollingUpdate"],
    "volumeBindingMode": ["Immediate"],
    "volumeMode": ["Filesystem"],
}
# State holds false or 0 for whatever is unset. Only for these was that value really sent.
_SENT_WHEN_ZERO = {
    "allowPrivilegeEscalation",
    "automountServiceAccountToken",
    "enableServiceLinks",
    "optional",
    "privileged",
    "readOnlyRootFilesystem",
    "replicas",
    "runAsGroup",
    "runAsNonRoot",
    "runAsUser",
    "shareProcessNamespace",
}
# State keeps these sorted, and the cluster has them in the order of their hashes.
_SETS = ("values", "verbs")
# Their keys and values are the user's own, so none is a default.
_VERBATIM = ("annotations", "data", "labels")


def is_object(token: str) -> bool:
    return token.startswith("kubernetes:") and token != RELEASE


def legacy_identity(old: LegacyResource) -> tuple[str, str, str] | None:
    """Return an object's kind in lower case, its namespace and its name.

    A resource that is no Kubernetes object gives None.
    """
    if old.type == "kubernetes_manifest":
        return identity(old.attributes["manifest"]["value"])
    provider, _, kind = old.type.removesuffix("_v1").partition("_")
    if provider != "kubernetes":
        return None
    return identity({"kind": kind.replace("_", ""), "metadata": old.attributes["metadata"][0]})


def identity(manifest: Properties) -> tuple[str, str, str]:
    metadata = manifest["metadata"]
    return manifest["kind"].lower(), metadata.get("namespace") or "", metadata["name"]


def legacy_manifest(old: LegacyResource, token: str) -> Properties:
    """Return the object as it lives, in Kubernetes' spelling."""
    if old.type == "kubernetes_manifest":
        return dict(old.attributes["manifest"]["value"])
    attributes = {
        {"storage_provisioner": "provisioner"}.get(key, key): value
        for key, value in old.attributes.items()
        if key not in _PROVIDER_ONLY and not key.startswith("wait_")
    }
    if old.type == "kubernetes_persistent_volume":
        spec = dict(attributes["spec"][0])
        attributes["spec"] = [spec.pop("persistent_volume_source")[0] | spec]
    if token.endswith(":DaemonSet"):
        spec = dict(attributes["spec"][0])
        attributes["spec"] = [{"update_strategy": spec.pop("strategy"), **spec}]
    return convert(attributes, token)


def legacy_status(old: LegacyResource, token: str) -> Properties:
    """Return a Service's status, which holds the load balancer's address."""
    status = old.attributes.get("status") if old.type.startswith("kubernetes_service") else None
    return convert({"status": status}, token) if status else {}


def comparable(old: LegacyResource, token: str, ours: Properties) -> tuple[Properties, Properties]:
    theirs = legacy_manifest(old, token)
    if old.type == "kubernetes_manifest":
        return theirs, ours
    if ours["kind"] == "Secret":
        if (data := ours.get("data", {})) != UNKNOWN:
            ours = ours | {"data": {key: _decoded(text) for key, text in data.items()}}
        if theirs["type"] == "kubernetes.io/service-account-token":
            del theirs["data"]  # A controller fills it in.
    if ours["kind"] == "PersistentVolumeClaim":
        # The cluster fills in a default class, and the name of a volume that it has made.
        is_dynamic = (theirs["spec"].get("volumeName") or "pvc-").startswith("pvc-")
        filled = {"storageClassName", "volumeName"} if is_dynamic else set()
        for key in filled - {*ours["spec"], *theirs.pop(SENT, ())}:
            theirs["spec"].pop(key, None)
    ours = {key: value for key, value in ours.items() if key not in ("apiVersion", "kind")}
    return _chosen(theirs), _chosen(ours)


def _decoded(text: str) -> str:
    return text if text == UNKNOWN else base64.b64decode(text).decode()


def _chosen(value: Any) -> Any:
    if isinstance(value, list):
        return [_chosen(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = value | {key: sorted(value[key]) for key in _SETS if isinstance(value.get(key), list)}
    fields = {key: item if key in _VERBATIM else _chosen(item) for key, item in value.items()}
    return {
        key: item
        for key, item in fields.items()
        if key not in _ASSIGNED
        and item not in _SERVER_DEFAULTS.get(key, ())
        and (
            item
            or (key in _SENT_WHEN_ZERO and item not in ("", None))
            or _is_empty_volume(key, value)
        )
    }


def _is_empty_volume(key: str, around: Properties) -> bool:
    return key == "emptyDir" and around[key] is not None

"""A stand-in for nodes, a volume provisioner and a load balancer controller."""

import threading
from dataclasses import dataclass, field
from functools import partial

from tools.sandbox.control_plane import Api, Json

RELEASE_SECONDS = 3
_CLEAN_UP = "service.kubernetes.io/load-balancer-cleanup"


class Cloud:
    """Where disks and load balancers are. In this one they are only names."""

    def make_disk(self, name: str, claim: Json) -> tuple[str, Json]:
        """Its handle, and what it adds to the volume's spec. Safe to repeat, as the rest are."""
        return name, {}

    def delete_disk(self, handle: str) -> None:
        pass

    def make_balancer(self, name: str) -> None:
        pass

    def delete_balancer(self, name: str) -> None:
        pass


@dataclass(frozen=True, kw_only=True)
class Platform:
    """What differs between one kind of cluster and another."""

    nodes: dict[str, dict[str, str]]  # Labels by name.
    storage_class_name: str
    storage_class: Json
    load_balancer: Json
    cloud: Cloud = field(default_factory=Cloud)


GENERIC = Platform(
    nodes={"stand-in": {}},
    storage_class_name="standard",
    storage_class={"provisioner": "stand-in.example.com"},
    load_balancer={"ip": "127.0.0.1"},
)


def start(api: Api, platform: Platform) -> None:
    """Register the nodes and a default storage class, and serve claims and load balancers."""
    _register(api, platform)
    api.follow("persistentvolumeclaims", partial(_provision, platform.cloud, api))
    api.follow("persistentvolumes", partial(_reclaim, platform.cloud, api))
    api.follow("services", partial(_expose, platform, api))


def add_node(api: Api, name: str, own: dict[str, str]) -> None:
    room = {"cpu": "256", "memory": "1Ti", "ephemeral-storage": "1Ti", "pods": "500"}
    status = {
        "capacity": room,
        "allocatable": room,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    labels = {"kubernetes.io/os": "linux", "kubernetes.io/hostname": name, **own}
    node = {"metadata": {"name": name, "labels": labels}, "status": status}
    api.call("POST", "/api/v1/nodes", node)


def _register(api: Api, platform: Platform) -> None:
    for name, own in platform.nodes.items():
        add_node(api, name, own)
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    metadata = {"name": platform.storage_class_name, "annotations": default}
    storage_class = {"metadata": metadata, **platform.storage_class}
    api.call("POST", "/apis/storage.k8s.io/v1/storageclasses", storage_class)


def _provision(cloud: Cloud, api: Api, claim: Json) -> None:
    """Create a volume for a claim that the controller manager handed to a provisioner."""
    metadata, spec = claim["metadata"], claim["spec"]
    driver = metadata.get("annotations", {}).get("volume.kubernetes.io/storage-provisioner")
    # Nebari's NFS classes name a built-in provisioner that does not exist, and bring a volume.
    if spec.get("volumeName") or not driver or driver.startswith("kubernetes.io/"):
        return
    name = f"pvc-{metadata['uid']}"
    storage_class = api.call(
        "GET", f"/apis/storage.k8s.io/v1/storageclasses/{spec['storageClassName']}"
    )
    handle, placement = cloud.make_disk(name, claim)
    volume = {
        "metadata": {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": driver}},
        "spec": {
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
            "storageClassName": spec["storageClassName"],
            "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
            "claimRef": {key: metadata[key] for key in ("name", "namespace", "uid")},
            "csi": {"driver": driver, "volumeHandle": handle},
            **placement,
        },
    }
    api.call("POST", "/api/v1/persistentvolumes", volume)


def _reclaim(cloud: Cloud, api: Api, volume: Json) -> None:
    if (
        volume["status"].get("phase") == "Released"
        and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        and "deletionTimestamp" not in volume["metadata"]
    ):
        if disk := volume["spec"].get("csi"):
            cloud.delete_disk(disk["volumeHandle"])
        api.call("DELETE", f"/api/v1/persistentvolumes/{volume['metadata']['name']}")


def _expose(platform: Platform, api: Api, service: Json) -> None:
    metadata, path = service["metadata"], f"{path_of('services', service)}/status"
    name = f"a{metadata['uid'].replace('-', '')}"[:32]
    finalizers = metadata.get("finalizers", [])
    others = [each for each in finalizers if each != _CLEAN_UP]
    seen = {"resourceVersion": metadata["resourceVersion"]}
    is_wanted = service["spec"]["type"] == "LoadBalancer" and "deletionTimestamp" not in metadata
    if is_wanted and _CLEAN_UP not in finalizers:
        api.call("PATCH", path, {"metadata": {**seen, "finalizers": [*others, _CLEAN_UP]}})
    elif is_wanted and not service["status"].get("loadBalancer"):
        platform.cloud.make_balancer(name)
        api.call("PATCH", path, {"status": {"loadBalancer": {"ingress": [platform.load_balancer]}}})
    elif not is_wanted and _CLEAN_UP in finalizers:
        api.call("PATCH", path, {"metadata": {**seen, "finalizers": others}})
        # A cloud holds on to a balancer's network interfaces after its Service has gone.
        threading.Timer(RELEASE_SECONDS, platform.cloud.delete_balancer, [name]).start()


def path_of(plural: str, item: Json) -> str:
    metadata = item["metadata"]
    return f"/api/v1/namespaces/{metadata['namespace']}/{plural}/{metadata['name']}"

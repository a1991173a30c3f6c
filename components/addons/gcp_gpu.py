"""Installs NVIDIA's driver on the nodes of an adopted GKE cluster. A new one has GKE do that."""

from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Images
from repot.model.clouds.gcp import DRIVER_INSTALLER
from repot.model.releases import RELEASES

_LABELS = {"k8s-app": DRIVER_INSTALLER}
_DRIVER = "/home/kubernetes/bin/nvidia"
# Each volume's path on the node, and in the installer. The lists keep the order that runs.
_VOLUMES = {
    "dev": ("/dev", "/dev"),
    "vulkan-icd-mount": (f"{_DRIVER}/vulkan/icd.d", "/etc/vulkan/icd.d"),
    "nvidia-install-dir-host": (_DRIVER, "/usr/local/nvidia"),
    "root-mount": ("/", "/root"),
    "cos-tools": ("/var/lib/cos-tools", "/build/cos-tools"),
}
_MOUNTED = ("nvidia-install-dir-host", "vulkan-icd-mount", "dev", "root-mount", "cos-tools")
_INSTALLER_IMAGE = "cos-nvidia-installer:fixed"  # Part of the node's own image, and never pulled.
_PINNED = Images(RELEASES["2025.10"].images)


class NvidiaDriverInstaller(Component):
    """A DaemonSet that installs NVIDIA's driver on GKE nodes."""

    def __init__(
        self, name: str, opts: pulumi.ResourceOptions | None = None, *, images: Images = _PINNED
    ) -> None:
        super().__init__("repot:addons:NvidiaDriverInstaller", name, opts)
        labels = {"name": DRIVER_INSTALLER, **_LABELS}
        k8s.apps.v1.DaemonSet(
            name,
            metadata={"name": DRIVER_INSTALLER, "namespace": "kube-system", "labels": _LABELS},
            spec={
                "selector": {"matchLabels": _LABELS},
                "template": {"metadata": {"labels": labels}, "spec": _pod(images)},
            },
            opts=self.child(),
        )
        self.register_outputs({})


def _pod(images: Images) -> dict[str, Any]:
    """Return the pod's spec.

    It spells out the defaults that OpenTofu did, or an adopted pod would restart.
    """
    with_gpus = {"key": "cloud.google.com/gke-accelerator", "operator": "Exists"}
    required = {"nodeSelectorTerms": [{"matchExpressions": [with_gpus]}]}
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        "tolerations": [{"operator": "Exists"}],
        "hostNetwork": True,
        "hostPID": True,
        "volumes": [{"name": name, "hostPath": {"path": at[0]}} for name, at in _VOLUMES.items()],
        "initContainers": [_installer()],
        "containers": [{"name": "pause", "image": str(images["gke-pause"])}],
        "automountServiceAccountToken": True,
        "enableServiceLinks": True,
        "shareProcessNamespace": False,
    }


def _installer() -> dict[str, Any]:
    def both_paths(prefix: str, volume: str) -> dict[str, str]:
        on_node, inside = _VOLUMES[volume]
        return {f"{prefix}_DIR_HOST": on_node, f"{prefix}_DIR_CONTAINER": inside}

    variables = {
        **both_paths("NVIDIA_INSTALL", "nvidia-install-dir-host"),
        **both_paths("VULKAN_ICD", "vulkan-icd-mount"),
        "ROOT_MOUNT_DIR": _VOLUMES["root-mount"][1],
        **both_paths("COS_TOOLS", "cos-tools"),
    }
    return {
        "name": DRIVER_INSTALLER,
        "image": _INSTALLER_IMAGE,
        "command": ["/cos-gpu-installer", "install", "--version=latest"],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "resources": {"requests": {"cpu": "150m"}},
        "volumeMounts": [
            {"name": name, "mountPath": _VOLUMES[name][1], "mountPropagation": "None"}
            for name in _MOUNTED
        ],
        "securityContext": {
            "privileged": True,
            "allowPrivilegeEscalation": True,
            "readOnlyRootFilesystem": False,
            "runAsNonRoot": False,
        },
    }

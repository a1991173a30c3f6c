"""NVIDIA's device plugin, through which pods can ask for a node's GPUs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Site, Taint
from repot.model.clouds.aws import DEVICE_PLUGIN, GROUP_LABEL

_LABELS = {"name": "nvidia-device-plugin-ds"}
_VOLUME = "device-plugin"
_SOCKETS = "/var/lib/kubelet/device-plugins"
_USUAL_TOLERATIONS = (
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"},
)
_DEDICATED = {"key": "dedicated", "operator": "Equal", "value": "nebari", "effect": "NoSchedule"}


@dataclass(frozen=True, kw_only=True)
class GpuNodes:
    """The node groups that have GPUs, and so run NVIDIA's device plugin."""

    groups: Sequence[str]
    """The groups' names."""

    group_label: str = GROUP_LABEL
    """The node label that holds a group's name. The default is EKS's."""

    taints: Sequence[Taint] = ()
    """The taints of all these groups."""

    tolerates_dedicated: bool = True
    """Whether the plugin tolerates the taint that a group has by default in a config."""


@dataclass(frozen=True, kw_only=True)
class NvidiaDevicePluginArgs(GpuNodes):
    """The arguments of `NvidiaDevicePlugin`."""

    site: Site


class NvidiaDevicePlugin(Component):
    """NVIDIA's device plugin. The driver itself comes with the nodes' machine image."""

    def __init__(
        self, name: str, args: NvidiaDevicePluginArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:NvidiaDevicePlugin", name, opts)
        k8s.apps.v1.DaemonSet(
            name,
            metadata={"name": DEVICE_PLUGIN, "namespace": "kube-system"},
            spec={
                "selector": {"matchLabels": _LABELS},
                "template": {"metadata": {"labels": _LABELS}, "spec": _pod(args)},
            },
            opts=self.child(),
        )
        self.register_outputs({})


def _pod(args: NvidiaDevicePluginArgs) -> dict[str, Any]:
    """Return the pod's spec.

    It spells out the defaults that OpenTofu did, or an adopted pod would restart.
    """
    in_groups = {"key": args.group_label, "operator": "In", "values": list(args.groups)}
    required = {"nodeSelectorTerms": [{"matchExpressions": [in_groups]}]}
    container = {
        "name": "nvidia-device-plugin-ctr",
        "image": str(args.site.images["nvidia-device-plugin"]),
        "volumeMounts": [{"name": _VOLUME, "mountPath": _SOCKETS, "mountPropagation": "None"}],
        "securityContext": {
            "capabilities": {"drop": ["ALL"]},
            "allowPrivilegeEscalation": True,
            "privileged": False,
            "readOnlyRootFilesystem": False,
            "runAsNonRoot": False,
        },
    }
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        "tolerations": _tolerations(args),
        "containers": [container],
        "volumes": [{"name": _VOLUME, "hostPath": {"path": _SOCKETS}}],
        "automountServiceAccountToken": True,
        "enableServiceLinks": True,
        "shareProcessNamespace": False,
    }


def _tolerations(args: NvidiaDevicePluginArgs) -> list[dict[str, str]]:
    """Return the usual tolerations, and one for each other taint of the plugin's nodes."""
    tolerations = [*_USUAL_TOLERATIONS, *([_DEDICATED] if args.tolerates_dedicated else [])]
    for taint in args.taints:
        wanted = vars(taint)
        covered = any(
            all(each.get(field, value) == value for field, value in wanted.items())
            for each in tolerations
        )
        if not covered and taint.effect != "PreferNoSchedule":
            tolerations.append({"key": taint.key, "operator": "Exists", "effect": taint.effect})
    return tolerations

"""MetalLB, which gives load balancers addresses of the nodes' own network."""

from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import RBAC_GROUP, Component, Images, Permission

_NAMESPACE = "metallb-system"
_SETTINGS = "config"
_METRICS_PORT = 7472
# The controller makes it. A speaker announces nothing until it has joined their member list.
_MEMBERS_SECRET = "memberlist"

_READ = ("get", "list", "watch")
_EVENTS = Permission([""], ["events"], ["create", "patch"])
_OWN_SETTINGS = Permission([""], ["configmaps"], _READ)
_IN_CLUSTER = {
    "controller": (
        Permission([""], ["services"], _READ),
        Permission([""], ["services/status"], ["update"]),
        _EVENTS,
    ),
    "speaker": (
        Permission([""], ["services", "endpoints", "nodes"], _READ),
        Permission(["discovery.k8s.io"], ["endpointslices"], _READ),
        _EVENTS,
    ),
}
_IN_NAMESPACE = {
    "controller": (
        _OWN_SETTINGS,
        Permission([""], ["secrets"], ["create", "list"]),
        Permission(["apps"], ["deployments"], ["get"]),
    ),
    "speaker": (_OWN_SETTINGS, Permission([""], ["pods"], ["list"])),
}


@dataclass(frozen=True, kw_only=True)
class MetalLbArgs:
    """The arguments of `MetalLb`."""

    images: Images
    addresses: pulumi.Input[str]  # Such as 172.18.1.100-172.18.1.150.
    filters_system_calls: bool = True  # The controller of the older releases has no such filter.


class MetalLb(Component):
    """The MetalLB load balancer.

    It answers ARP for the addresses, so they are reached only from the nodes' network.
    """

    def __init__(
        self, name: str, args: MetalLbArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:MetalLb", name, opts)
        self._namespace = k8s.core.v1.Namespace(
            name, metadata={"name": _NAMESPACE}, opts=self.child(data="the load balancer's address")
        ).metadata.name
        pool = {"name": "default", "protocol": "layer2", "addresses": [args.addresses]}
        settings = k8s.core.v1.ConfigMap(
            name,
            metadata=self._metadata(_SETTINGS),
            data={"config": pulumi.Output.json_dumps({"address-pools": [pool]})},
            opts=self.child(),
        )
        controller = _container("controller", args, settings.metadata.name)
        controller["env"] = [
            {"name": "METALLB_ML_SECRET_NAME", "value": _MEMBERS_SECRET},
            {"name": "METALLB_DEPLOYMENT", "value": "controller"},
        ]
        unprivileged: dict[str, Any] = {"runAsNonRoot": True, "runAsUser": 65534, "fsGroup": 65534}
        if args.filters_system_calls:
            unprivileged["seccompProfile"] = {"type": "RuntimeDefault"}
        deployment = k8s.apps.v1.Deployment(
            self.part("controller"),
            metadata=self._metadata("controller"),
            spec=self._workload(controller, {"securityContext": unprivileged}),
            opts=self.child(),
        )
        speaker = _container("speaker", args, settings.metadata.name)
        speaker["securityContext"]["capabilities"]["add"] = ["NET_RAW"]  # To answer ARP.
        speaker["env"] = _speaker_variables()
        k8s.apps.v1.DaemonSet(
            self.part("speaker"),
            metadata=self._metadata("speaker"),
            spec=self._workload(speaker, {"hostNetwork": True}),
            opts=self.child(depends_on=[deployment]),
        )
        self.register_outputs({})

    def _metadata(self, name: pulumi.Input[str]) -> dict[str, Any]:
        return {"name": name, "namespace": self._namespace}

    def _workload(self, container: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
        part = container["name"]
        labels = {"app": "metallb", "component": part}
        pod = {"containers": [container], "serviceAccountName": self._account(part)}
        return {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod | more},
        }

    def _account(self, part: str) -> pulumi.Output[str]:
        """Declare a service account, and return its name once it has its rights."""
        name, rbac = self.part(part), k8s.rbac.v1
        account = k8s.core.v1.ServiceAccount(name, metadata=self._metadata(part), opts=self.child())
        subjects = [{"kind": "ServiceAccount", **self._metadata(account.metadata.name)}]
        wide = {"name": f"{_NAMESPACE}:{part}"}
        rules = [each.rule() for each in _IN_CLUSTER[part]]
        cluster_role = rbac.ClusterRole(name, metadata=wide, rules=rules, opts=self.child())
        in_cluster = rbac.ClusterRoleBinding(
            name,
            metadata=wide,
            role_ref=_reference("ClusterRole", cluster_role),
            subjects=subjects,
            opts=self.child(),
        )
        rules = [each.rule() for each in _IN_NAMESPACE[part]]
        role = rbac.Role(name, metadata=self._metadata(part), rules=rules, opts=self.child())
        binding = rbac.RoleBinding(
            name,
            metadata=self._metadata(part),
            role_ref=_reference("Role", role),
            subjects=subjects,
            opts=self.child(depends_on=[in_cluster]),
        )
        bound: pulumi.Output[str] = binding.metadata.name
        return bound


def _reference(kind: str, role: Any) -> dict[str, Any]:
    return {"apiGroup": RBAC_GROUP, "kind": kind, "name": role.metadata.name}


def _speaker_variables() -> list[dict[str, Any]]:
    sources = {
        "METALLB_NODE_NAME": {"fieldRef": {"fieldPath": "spec.nodeName"}},
        "METALLB_HOST": {"fieldRef": {"fieldPath": "status.hostIP"}},
        "METALLB_ML_BIND_ADDR": {"fieldRef": {"fieldPath": "status.podIP"}},
        "METALLB_ML_SECRET_KEY": {"secretKeyRef": {"name": _MEMBERS_SECRET, "key": "secretkey"}},
    }
    return [
        *({"name": name, "valueFrom": source} for name, source in sources.items()),
        {"name": "METALLB_ML_LABELS", "value": "app=metallb,component=speaker"},
    ]


def _container(part: str, args: MetalLbArgs, settings: pulumi.Input[str]) -> dict[str, Any]:
    probe = {"httpGet": {"path": "/metrics", "port": "monitoring"}, "initialDelaySeconds": 10}
    return {
        "name": part,
        "image": str(args.images[f"metallb-{part}"]),
        "args": [f"--port={_METRICS_PORT}", pulumi.Output.concat("--config=", settings)],
        "ports": [{"name": "monitoring", "containerPort": _METRICS_PORT}],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
    }

"""The NetworkPolicies of the four kinds of pod that run users' code."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Site
from repot.model.firewall import AZURE_WIRE_SERVER
from repot.model.upgrades import CONDA_STORE, HUB, TRAEFIK
from repot.model.workflows import WORKFLOW_LABEL

Rule = dict[str, Any]

# Users' pods can reach any pod, in any namespace, that has this label with the value "true".
OPEN_LABEL = "repot/open-to-users"

_PRIVATE = ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16")
_METADATA = ("169.254.0.0/16", f"{AZURE_WIRE_SERVER}/32")
_COMPONENT, _INSTANCE = "app.kubernetes.io/component", "app.kubernetes.io/instance"


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """What the network policies for users' pods need to know."""

    cluster_ranges: Sequence[str] = ()
    """The addresses of the cluster's own network, which matter if they are not private ones."""

    object_store_port: int | None = None
    """The port of an object store outside the cluster, to which builds are uploaded."""


@dataclass(frozen=True, kw_only=True)
class NetworkPoliciesArgs(NetworkSettings):
    """The arguments of `NetworkPolicies`."""

    site: Site
    # The namespace in which only workflows run, if there is one.
    workflows_namespace: pulumi.Input[str] | None = None


class NetworkPolicies(Component):
    """Lets users' pods reach the internet and the services that they need, and nothing else."""

    def __init__(
        self, name: str, args: NetworkPoliciesArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:NetworkPolicies", name, opts)
        self._site, release = args.site, args.site.release
        outside = _outside(args)
        # Only the older releases have SSH, MinIO and jhub-apps.
        public = (80, 443, 8786) if release.is_current(TRAEFIK) else (80, 443, 8022, 8786, 9080)
        hub_ports = (8081,) if release.is_current(HUB) else (8081, 10202)
        traefik = _to_pods(_COMPONENT, "traefik-ingress", *public)
        gateway = _to_pods(_COMPONENT, "dask-gateway-gateway", 8000)
        conda_store = _to_pods("role", "nebari-conda-store-server", 5000)
        hub = [_to_pods("component", "hub", *hub_ports), _to_pods("component", "proxy", 8000)]
        # A scheduler's dashboard, on 8787, has no sign-in of its own.
        dask = [
            _to_pods(_COMPONENT, "dask-scheduler", 8786, 8788),
            _to_pods(_COMPONENT, "dask-worker"),
        ]
        # Argo's sidecar reports to the API server, which Cilium matches by no address.
        api_server = {"ports": _tcp(443, 6443)}

        notebooks = _labelled("component", "singleuser-server")
        self._allow("notebooks", notebooks, [*outside, traefik, *hub, gateway, conda_store])
        dask_pods = _labelled(_COMPONENT, "dask-scheduler", "dask-worker")
        self._allow("dask", dask_pods, [*outside, traefik, gateway, *dask])
        # An upgrade may leave workflows in the platform's namespace, so every release has this.
        workflows = {"matchExpressions": [{"key": WORKFLOW_LABEL, "operator": "Exists"}]}
        self._allow("workflows", workflows, [*outside, traefik, conda_store, api_server])
        if args.workflows_namespace is not None:
            egress = [*outside, _in_namespace(args.site.namespace, traefik), api_server]
            self._allow("workflows-namespace", {}, egress, namespace=args.workflows_namespace)
        self._allow(
            "builds", _labelled("role", "nebari-conda-store-worker"), [*outside, *_stores(args)]
        )
        # The chart allows these two everything by address, which under Cilium leaves out all pods.
        of_chart = {**_labelled("component", "hub", "proxy"), "matchLabels": {"app": "jupyterhub"}}
        self._allow("hub", of_chart, [{}])
        self.register_outputs({})

    def _allow(self, part: str, pods: Rule, egress: Sequence[Rule], **metadata: Any) -> None:
        k8s.networking.v1.NetworkPolicy(
            self.part(part),
            metadata=self._site.metadata(f"repot-{part}", **metadata),
            spec={"podSelector": pods, "policyTypes": ["Egress"], "egress": list(egress)},
            opts=self.child(),
        )


def _outside(args: NetworkPoliciesArgs) -> list[Rule]:
    """Return the rules that all of users' pods share."""
    private = [ip_network(each) for each in _PRIVATE]
    own = [it for it in args.cluster_ranges if not any(map(ip_network(it).overlaps, private))]
    internet = {"ipBlock": {"cidr": "0.0.0.0/0", "except": [*_PRIVATE, *own, *_METADATA]}}
    opened = {"namespaceSelector": {}, "podSelector": {"matchLabels": {OPEN_LABEL: "true"}}}
    return [
        {"ports": [{"port": 53, "protocol": "UDP"}, *_tcp(53)]},
        {"to": [internet, opened, *_blocks(args.site.private_networks)]},
        # The platform's own load balancer may have a private address.
        {"to": _blocks([*_PRIVATE, *own]), "ports": _tcp(443, 8786)},
    ]


def _stores(args: NetworkPoliciesArgs) -> list[Rule]:
    """Return the rules for conda-store's stores. During an upgrade it has both kinds."""
    rules = []
    if args.site.release.has_old_stores(CONDA_STORE):
        for store, port in (("minio", 9000), ("postgresql", 5432), ("redis", 6379)):
            rules.append(_to_pods(_INSTANCE, f"nebari-conda-store-{store}", port))
    if args.site.release.has_new_stores(CONDA_STORE):
        rules.append(_to_pods(_COMPONENT, "conda-store-database", 5432))
        rules.append(_to_pods(_COMPONENT, "conda-store-queue", 6379))
    if args.object_store_port:
        rules.append({"ports": _tcp(args.object_store_port)})
    return rules


def _in_namespace(namespace: str, rule: Rule) -> Rule:
    """Return a rule of `_to_pods` for a policy that is in another namespace than those pods."""
    there = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    return rule | {"to": [peer | there for peer in rule["to"]]}


def _blocks(ranges: Sequence[str]) -> list[Rule]:
    return [{"ipBlock": {"cidr": each}} for each in ranges]


def _labelled(key: str, *values: str) -> Rule:
    return {"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}


def _to_pods(key: str, value: str, *ports: int) -> Rule:
    """Return a rule for the namespace's pods with one label. With no ports, it allows all."""
    rule: Rule = {"to": [{"podSelector": {"matchLabels": {key: value}}}]}
    return rule | {"ports": _tcp(*ports)} if ports else rule


def _tcp(*ports: int) -> list[Rule]:
    return [{"port": port, "protocol": "TCP"} for port in ports]

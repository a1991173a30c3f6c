"""A Deployment, and the Services in front of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.images import Image
from repot.components.kit.site import Site
from repot.model.values import merge_values

# Fields in Kubernetes' own spelling.
Fields = Mapping[str, Any]

NOT_AWAITED = {"pulumi.com/skipAwait": "true"}
# With this sysctl, a user other than root can listen on a port such as 80.
LOW_PORTS = {"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}
_AWAIT_ADDRESS = {"pulumi.com/waitFor": "jsonpath={.status.loadBalancer.ingress[0]}"}

# A server that migrates its database at start may be silent for minutes, and must not be killed.
_SLOW_TO_RESTART = {"timeoutSeconds": 10, "periodSeconds": 30, "failureThreshold": 20}

# OpenTofu writes these defaults into a pod template. Dropping one would restart an adopted pod.
_POD_DEFAULTS = {
    "automountServiceAccountToken": True,
    "enableServiceLinks": True,
    "shareProcessNamespace": False,
}
_MOUNT_DEFAULTS = {"mountPropagation": "None"}
_SOURCE_DEFAULTS = {"optional": False}
_SECURITY_DEFAULTS = {
    "allowPrivilegeEscalation": True,
    "privileged": False,
    "readOnlyRootFilesystem": False,
    "runAsNonRoot": False,
}


@dataclass(frozen=True)
class Mount:
    """A volume as a container mounts it."""

    volume: str
    """The volume's name in the pod."""
    path: str
    """The folder in the container."""
    sub_path: str | None = None
    """The folder of the volume to mount, in place of all of it."""
    read_only: bool = False
    """Whether the container can only read it."""


@dataclass(frozen=True)
class Port:
    """One port of a Service."""

    name: str | None
    """The port's name, if it has one."""
    number: int
    """The port's number."""
    target: int | str | None = None
    """On a Service, the pod's port, if that is another."""


@dataclass(frozen=True, kw_only=True)
class Container:
    """One container of a workload. It cannot gain privileges unless `security` says so."""

    name: str
    """The container's name."""
    image: Image
    """Its image, from `Site.images`."""
    command: Sequence[pulumi.Input[str]] = ()
    """What it runs in place of the image's entry point."""
    args: Sequence[pulumi.Input[str]] = ()
    """The command's arguments."""
    env: Mapping[str, pulumi.Input[str] | Fields] = field(default_factory=dict)
    """Its variables. Each is text, or a mapping that is a `valueFrom`."""
    ports: Sequence[Port] = ()
    """The ports on which it listens."""
    mounts: Sequence[Mount] = ()
    """The volumes that it mounts."""
    security: Fields | None = None
    """Its `securityContext`."""
    extra: Fields = field(default_factory=dict)
    """Any other fields, in Kubernetes' own spelling."""
    requests: Mapping[str, str] = field(default_factory=dict)
    """Its requests, such as `cpu`. This and the fields below apply only on a hardened site."""
    probe: Fields | None = None
    """An action such as `tcpSocket`, for readiness and liveness."""
    user: int | None = None
    """A user and group ID other than root's. None keeps the image's."""
    capabilities: Sequence[str] | None = None
    """The only capabilities that it keeps. None keeps the usual set."""
    read_only: bool = False
    """Whether it can write only to its mounts."""


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """A Service that selects the workload's pods."""

    name: str
    """The Service's name."""
    ports: Sequence[Port]
    """Its ports."""
    metadata: Fields = field(default_factory=dict)
    """More of its metadata, such as labels."""
    spec: Fields = field(default_factory=dict)
    """More of its spec, such as its type."""
    nfs_volume: str | None = None
    """The NFS volume that has this Service's address. A Service that is made again gets that
    address back."""


@dataclass(frozen=True, kw_only=True)
class WorkloadArgs:
    """The arguments of `Workload`."""

    site: Site
    """Where it runs."""
    name: str
    """The Deployment's name."""
    selector: Mapping[str, str]
    """The labels of its pods."""
    containers: Sequence[Container]
    """The pod's containers."""
    volumes: Sequence[Fields] = ()
    """The pod's volumes, in Kubernetes' own spelling."""
    services: Mapping[str, Exposure] = field(default_factory=dict)
    """The Services in front of it, by logical name."""
    checksums: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """Each becomes the annotation `checksum/<key>`, so that a change restarts the pods."""
    service_account: pulumi.Input[str] | None = None
    """The pod's service account. With none, it gets no token."""
    replicas: int = 1
    """The number of pods."""
    labels: Mapping[str, str] | None = None
    """The labels of the Deployment itself."""
    strategy: str | None = None
    """The Deployment's type of strategy, such as `Recreate`."""
    pod: Fields = field(default_factory=dict)
    """Any other fields of the pod's spec."""
    has_disk: bool = False
    """Whether it mounts a disk that only one node can have at a time."""
    placed: bool = True
    """Whether it runs on the general nodes only."""
    placed_by_selector: bool = False
    """Whether it selects those by `nodeSelector` and not by affinity, as some of Nebari's pods
    do."""
    spells_out_defaults: bool = True
    """Whether the pod has the defaults that OpenTofu wrote. Dropping them would restart an adopted
    pod."""


class Workload(Component):
    """A Deployment on the general nodes, with its Services."""

    deployment: k8s.apps.v1.Deployment
    """The Deployment."""
    services: Mapping[str, Any]
    """The Services, by logical name."""

    def __init__(
        self, name: str, args: WorkloadArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Workload", name, opts)
        self.deployment = k8s.apps.v1.Deployment(
            name,
            metadata=args.site.metadata(args.name, **_present(labels=args.labels)),
            spec=_controller_spec(args) | _present(strategy=_strategy(args)),
            opts=self.child(),
        )
        self.services = {
            part: _service(self, part, args, [self.deployment]) for part in args.services
        }
        self.register_outputs({})

    def service_name(self, part: str) -> pulumi.Output[str]:
        """Return a Service's name. Whatever uses it is deployed after the Service."""
        name: pulumi.Output[str] = self.services[part].metadata.name
        return name

    def cluster_ip(self, part: str) -> pulumi.Output[str]:
        """Return a Service's address inside the cluster."""
        # A preview gives a new Service none while its namespace does not exist.
        address: pulumi.Output[str] = self.services[part].spec.cluster_ip
        return address.apply(lambda known: known or cast(str, pulumi.UNKNOWN))


class StatefulWorkload(Component):
    """A StatefulSet with its Services. Unlike a Deployment, it never runs two pods on one disk."""

    def __init__(
        self, name: str, args: WorkloadArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:StatefulWorkload", name, opts)
        # With the default policy, a pod that never gets ready would block every later update.
        own = {"serviceName": args.name, "podManagementPolicy": "Parallel"}
        pods = k8s.apps.v1.StatefulSet(
            name,
            metadata=args.site.metadata(args.name),
            spec=_controller_spec(args) | own,
            opts=self.child(),
        )
        self.services = {part: _service(self, part, args, [pods]) for part in args.services}
        self.register_outputs({})


class AbsentWorkload(Component):
    """A workload's Services with no pods. Under a workload's type, they keep their URNs."""

    def __init__(
        self, name: str, args: WorkloadArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Workload", name, opts)
        self.services = {part: _service(self, part, args, []) for part in args.services}
        self.register_outputs({})


def _service(owner: Component, part: str, args: WorkloadArgs, after: list[pulumi.Resource]) -> Any:
    exposure = args.services[part]
    ports = [
        _present(name=port.name, port=port.number, targetPort=port.target or port.number)
        for port in exposure.ports
    ]
    # The Deployment is awaited already. Pulumi would give a Service ten seconds more.
    balanced = exposure.spec.get("type") == "LoadBalancer"
    annotations = {
        **exposure.metadata.get("annotations", {}),
        **(_AWAIT_ADDRESS if balanced else NOT_AWAITED),
    }
    address = _present(clusterIP=args.site.nfs_servers.get(exposure.nfs_volume or ""))
    return k8s.core.v1.Service(
        owner.part(part),
        metadata=args.site.metadata(
            exposure.name, **{**exposure.metadata, "annotations": annotations}
        ),
        spec={"selector": dict(args.selector), "ports": ports, **address, **exposure.spec},
        opts=owner.child(
            depends_on=after, ignore_changes=["spec.clusterIP"] if exposure.nfs_volume else None
        ),
    )


def simple_workload(
    site: Site, name: str, container: Container, ports: Sequence[Port], **more: Any
) -> WorkloadArgs:
    """Return the arguments for one container behind one Service, `service`, of the same name."""
    return WorkloadArgs(
        site=site,
        name=name,
        selector={"app.kubernetes.io/component": name},
        containers=[container],
        services={"service": Exposure(name=name, ports=ports)},
        spells_out_defaults=False,
        **more,
    )


def restricted(user: int) -> dict[str, Any]:
    """Return a container's `securityContext` that meets Pod Security's level `restricted`."""
    return {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsGroup": user,
        "runAsNonRoot": True,
        "runAsUser": user,
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def claim_volume(name: str, claim: pulumi.Input[str]) -> dict[str, Any]:
    """Return a pod's volume that is backed by a claim."""
    return {"name": name, "persistentVolumeClaim": {"claimName": claim}}


def requests(cpu: str, memory: str) -> dict[str, Any]:
    """Return the Helm values with which most charts give a container its requests."""
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}}}


def secret_key(secret: pulumi.Input[str], key: str) -> dict[str, Any]:
    """Return the `valueFrom` of a variable that reads one key of a Secret."""
    return {"secretKeyRef": {"name": secret, "key": key}}


def _controller_spec(args: WorkloadArgs) -> Any:
    annotations = {f"checksum/{key}": value for key, value in args.checksums.items()}
    metadata = _present(labels=dict(args.selector), annotations=annotations)
    return {
        "replicas": args.replicas,
        "selector": {"matchLabels": dict(args.selector)},
        "template": {"metadata": metadata, "spec": _pod(args)},
    }


def _strategy(args: WorkloadArgs) -> Fields | None:
    if args.strategy:
        return {"type": args.strategy}
    # The old pod must let go of the disk first. `Recreate` would do as well, but the API server
    # refuses to apply it to a Deployment that has had rolling updates.
    one_at_a_time = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    return one_at_a_time if args.has_disk and args.site.hardened else None


def _pod(args: WorkloadArgs) -> dict[str, Any]:
    general, spelled = args.site.general, args.spells_out_defaults
    placement: Fields = (
        {"nodeSelector": general.node_selector}
        if args.placed_by_selector
        else {"affinity": general.affinity}
    )
    containers = map(_hardened, args.containers) if args.site.hardened else args.containers
    pod = {
        **(_POD_DEFAULTS if spelled else {}),
        **(placement if args.placed else {}),
        **_present(
            serviceAccountName=args.service_account,
            containers=[_container(container, spelled) for container in containers],
            volumes=[_spelled_out(volume) if spelled else volume for volume in args.volumes],
        ),
    }
    if not args.site.hardened:
        return {**pod, **args.pod}
    confined = {
        "automountServiceAccountToken": args.service_account is not None,
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
    }
    return merge_values(pod, confined, args.pod)


def _hardened(container: Container) -> Container:
    """Return the container with its requests, its probes and the least privilege that it needs."""
    security: dict[str, Any] = dict(container.security or {})
    if not security.get("privileged"):
        security.setdefault("allowPrivilegeEscalation", False)
    if container.read_only:
        security["readOnlyRootFilesystem"] = True
    if container.user is not None:
        security |= {
            "runAsNonRoot": True,
            "runAsUser": container.user,
            "runAsGroup": container.user,
        }
    if container.capabilities is not None:
        security["capabilities"] = _present(drop=["ALL"], add=list(container.capabilities))
    defaults = _present(resources=_present(requests=dict(container.requests)))
    if container.probe:
        defaults["readinessProbe"] = {**container.probe, "timeoutSeconds": 5}
        defaults["livenessProbe"] = {**container.probe, **_SLOW_TO_RESTART}
    return replace(container, security=security, extra=merge_values(defaults, container.extra))


def _container(container: Container, spelled: bool) -> dict[str, Any]:
    mounts = [
        _present(name=each.volume, mountPath=each.path, subPath=each.sub_path)
        | ({"readOnly": True} if each.read_only else {})
        | (_MOUNT_DEFAULTS if spelled else {})
        for each in container.mounts
    ]
    security = container.security
    if security is not None and spelled:
        security = {**_SECURITY_DEFAULTS, **security}
    fields = _present(
        name=container.name,
        image=str(container.image),
        command=list(container.command),
        args=list(container.args),
        env=[
            {"name": key, "valueFrom" if isinstance(value, Mapping) else "value": value}
            for key, value in container.env.items()
        ],
        ports=[_present(name=port.name, containerPort=port.number) for port in container.ports],
        volumeMounts=mounts,
        securityContext=security,
    )
    return fields | _present(**container.extra)


def _spelled_out(volume: Fields) -> dict[str, Any]:
    return {
        key: {**_SOURCE_DEFAULTS, **value} if key in ("configMap", "secret") else value
        for key, value in volume.items()
    }


def _present(**fields: Any) -> dict[str, Any]:
    """Return the fields that are set.

    The API server drops empty ones, and a refresh would differ.
    """
    return {
        key: value
        for key, value in fields.items()
        if value is not None and (not isinstance(value, Mapping | list) or value)
    }

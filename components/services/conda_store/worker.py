"""The worker, which builds environments onto its disk and exports that disk over NFS."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pulumi

from repot.components.kit import (
    NFS_PORTS,
    Component,
    Container,
    DataVolume,
    DataVolumeArgs,
    Exposure,
    Files,
    Mount,
    NfsShare,
    NfsShareArgs,
    Site,
    Workload,
    WorkloadArgs,
    claim_volume,
    config_map,
    nfs_container,
)
from repot.components.kit.quantities import Quantity, canonical_quantity
from repot.components.services.conda_store.program import (
    CONFIG_MOUNT,
    FILES_PATH,
    SETTINGS_MOUNT,
    STORE_PATH,
    Program,
    command_line,
)
from repot.components.services.conda_store.terraform_yaml import Node, terraform_yaml
from repot.model.conda_store import FILES_FOLDER, WORKER, environments_claim

# The content of an environment.yaml, by file name.
Environments = Mapping[str, Mapping[str, Node]]

_HOLDS = "every built conda environment"
_REQUESTS = {"cpu": "100m", "memory": "512Mi"}
_ENVIRONMENTS_MOUNT = Mount("environments", "/opt/environments")
_STORE_MOUNT = Mount("storage", STORE_PATH)
_FILES_MOUNT = Mount(_STORE_MOUNT.volume, FILES_PATH, sub_path=FILES_FOLDER)


@dataclass(frozen=True, kw_only=True)
class WorkerSize:
    """The number and the size of conda-store's workers."""

    replicas: int = 1
    """The number of workers. They share one disk, so they must fit on one node."""
    limits: Mapping[str, Quantity | None] = field(default_factory=dict)
    """Each worker's limits by resource, such as `cpu`. None sets no bound."""
    requests: Mapping[str, Quantity | None] = field(default_factory=dict)
    """Each worker's requests, likewise."""


@dataclass(frozen=True, kw_only=True)
class WorkerArgs:
    """The arguments of `Worker`."""

    site: Site
    program: Program
    environments: Environments
    disk_size: pulumi.Input[str]
    size: WorkerSize
    shared_class: pulumi.Input[str] | None = None  # With one, it has no disk and serves no NFS.
    keeps_files: bool = False  # Whether the builds' files are in a folder beside the environments.


class Worker(Component):
    """The worker of conda-store.

    Other pods read its environments through the claim `claim_name`.
    """

    def __init__(
        self, name: str, args: WorkerArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:conda-store:Worker", name, opts)
        site, size = args.site, args.disk_size
        shared_claim = environments_claim(site.namespace)
        volume = DataVolumeArgs(
            site=site,
            claim_name="nebari-conda-store-storage" if args.shared_class is None else shared_claim,
            size=size,
            holds=_HOLDS,
            shared_class=args.shared_class,
        )
        self.claim_name = DataVolume(self.part("disk"), volume, self.child()).claim_name
        pods = _workload(args, self._environment_files(args), self.claim_name)
        workload = Workload(self.part("worker"), pods, self.child())
        if args.shared_class is None:
            share = NfsShareArgs(
                site=site,
                name=shared_claim,
                # Nodes mount it, and they cannot resolve a Service's name.
                server=workload.cluster_ip("nfs"),
                size=size,
                holds=_HOLDS,
            )
            served = self.child(depends_on=[workload.deployment])
            self.claim_name = NfsShare(self.part("share"), share, served).claim_name
        self.register_outputs({})

    def _environment_files(self, args: WorkerArgs) -> Files:
        texts = {file: terraform_yaml(content) for file, content in args.environments.items()}
        return config_map(self, "environments", args.site, "conda-environments", texts)


def _workload(args: WorkerArgs, environments: Files, disk: pulumi.Input[str]) -> WorkloadArgs:
    files = [_FILES_MOUNT] if args.keeps_files else []
    builder = Container(
        name="conda-store-worker",
        image=args.site.images["conda-store"],
        args=command_line("conda-store-worker"),
        mounts=[CONFIG_MOUNT, _ENVIRONMENTS_MOUNT, _STORE_MOUNT, SETTINGS_MOUNT, *files],
        extra={"resources": _resources(args.size)},
        # A default request could be above the operator's limit.
        requests={key: it for key, it in _REQUESTS.items() if not args.size.limits.get(key)},
        # It runs each build as another user, and then gives the files to their owner.
        capabilities=("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"),
    )
    server = [nfs_container(args.site, _STORE_MOUNT.volume)] if args.shared_class is None else []
    pod: dict[str, Any] = {
        "securityContext": {"runAsUser": 0, "runAsGroup": 0, "runAsNonRoot": False}
    }
    if args.site.hardened:
        pod["initContainers"] = [args.site.firewall(beside_nfs=True)]
    return WorkloadArgs(
        site=args.site,
        name=WORKER,
        labels={"role": WORKER},
        selector={"role": WORKER},
        replicas=args.size.replicas,
        containers=[builder, *server],
        volumes=[
            *args.program.volumes,
            environments.volume(_ENVIRONMENTS_MOUNT.volume),
            claim_volume(_STORE_MOUNT.volume, disk),
        ],
        checksums={**args.program.checksums, "conda-environments": environments.checksum},
        pod=pod,
        has_disk=args.shared_class is None,
        services={
            "nfs": Exposure(
                name="nebari-conda-store-nfs",
                ports=NFS_PORTS,
                nfs_volume=environments_claim(args.site.namespace),
            )
        },
    )


def _resources(size: WorkerSize) -> dict[str, Any]:
    bounds = {
        kind: {key: canonical_quantity(each) for key, each in amounts.items() if each is not None}
        for kind, amounts in (("limits", size.limits), ("requests", size.requests))
    }
    return {kind: amounts for kind, amounts in bounds.items() if amounts}

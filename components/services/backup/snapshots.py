"""A CronJob that snapshots the platform's disks through Kubernetes' own snapshot API."""

from dataclasses import dataclass

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Permission, Rbac, RbacArgs, Site, packaged_text
from repot.components.kit.workload import requests
from repot.model.snapshots import CRON_JOB
from repot.model.workflows import OWN_PREFIX

_GROUP = ["snapshot.storage.k8s.io"]
_LONGEST_SECONDS = 12 * 3600


@dataclass(frozen=True, kw_only=True)
class DiskSnapshotsArgs:
    """The arguments of `DiskSnapshots`."""

    site: Site
    driver: str
    """The CSI driver whose volumes get snapshots, such as ebs.csi.aws.com."""

    schedule: str = "0 3 * * *"
    """When they are taken, as a cron expression in UTC."""

    kept: int = 7
    """How many snapshots of each disk stay."""


class DiskSnapshots(Component):
    """A CronJob that snapshots every disk in the namespace daily.

    The snapshots outlast even their claims.
    """

    def __init__(
        self, name: str, args: DiskSnapshotsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:DiskSnapshots", name, opts)
        site = args.site
        rights = RbacArgs(
            site=site,
            name=f"{CRON_JOB}-{site.namespace}",
            permissions=[
                Permission([""], ["persistentvolumes"], ["list"]),
                Permission(_GROUP, ["volumesnapshotclasses"], ["create"]),
                Permission(_GROUP, ["volumesnapshotcontents"], ["patch"]),
            ],
            namespace_permissions=[
                Permission(_GROUP, ["volumesnapshots"], ["create", "delete", "list"])
            ],
        )
        script = packaged_text(__package__, "pod/take_snapshots.py")
        container = {
            "name": "snapshots",
            "image": str(site.images["jupyterhub"]),  # Any Python will do, and nodes have this one.
            "command": ["python3", "-u", "-c", script, args.driver, str(args.kept), OWN_PREFIX],
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
                "readOnlyRootFilesystem": True,
            },
            **requests("10m", "32Mi"),
        }
        pod = {
            "affinity": site.general.affinity,
            "containers": [container],
            "restartPolicy": "Never",
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": 1000,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "serviceAccountName": Rbac(name, rights, self.child()).service_account,
        }
        job = {
            "activeDeadlineSeconds": _LONGEST_SECONDS,
            "backoffLimit": 2,
            "template": {"spec": pod},
        }
        k8s.batch.v1.CronJob(
            name,
            metadata=site.metadata(CRON_JOB),
            spec={
                "schedule": args.schedule,
                "timeZone": "Etc/UTC",
                "concurrencyPolicy": "Forbid",
                "successfulJobsHistoryLimit": 1,
                "jobTemplate": {"spec": job},
            },
            opts=self.child(),
        )
        self.register_outputs({})

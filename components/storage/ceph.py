"""A Ceph file system inside the cluster, run by Rook on one disk."""

from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Chart, ChartArgs, ChartClaims, Component, Site, Values
from repot.model.ceph import CLUSTER_RELEASE, DRIVER_SUFFIX, OPERATOR_RELEASE, STORAGE_CLASS

_FILE_SYSTEM, _POOL = "ceph-filesystem", "data0"
_NODE_CRITICAL, _CLUSTER_CRITICAL = "system-node-critical", "system-cluster-critical"
_DISKS = ChartClaims(
    holds="the Ceph cluster, with every home directory and every built conda environment",
    shaped_by=(
        "cephClusterSpec.dataDirHostPath",
        "cephClusterSpec.mon.volumeClaimTemplate.spec.storageClassName",
        "clusterName",
    ),
)


@dataclass(frozen=True, kw_only=True)
class CephSettings:
    """The settings of a Ceph file system inside the cluster."""

    disk_size: pulumi.Input[str] = "400Gi"
    """The size of Ceph's one disk, which holds the home directories and the environments."""

    disk_class: str | None = None
    """The storage class of Ceph's own disks. It must offer block volumes."""


@dataclass(frozen=True, kw_only=True)
class CephArgs(CephSettings):
    """The arguments of `Ceph`."""

    site: Site


class Ceph(Component):
    """A Ceph file system, which keeps one copy of each file.

    Claims of `storage_class` can be shared by any pods.
    """

    def __init__(
        self, name: str, args: CephArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:storage:Ceph", name, opts)
        site = args.site
        # GKE admits a critical pod outside kube-system only where a quota names its class.
        critical = {
            "scopeName": "PriorityClass",
            "operator": "In",
            "values": [_CLUSTER_CRITICAL, _NODE_CRITICAL],
        }
        labels = {"addonmanager.kubernetes.io/mode": "Reconcile"}
        quota = k8s.core.v1.ResourceQuota(
            name,
            metadata=site.metadata("rook-critical-pods", labels=labels),
            spec={"hard": {"pods": "1G"}, "scopeSelector": {"matchExpressions": [critical]}},
            opts=self.child(),
        )
        operator_args = ChartArgs(
            site=site,
            chart="rook",
            release_name=OPERATOR_RELEASE,
            values=_operator_values(site),
            claims=ChartClaims(holds="the operator that runs Ceph", shaped_by=["crds.enabled"]),
        )
        operator = Chart(self.part("operator"), operator_args, self.child(depends_on=[quota]))
        cluster_args = ChartArgs(
            site=site,
            chart="rook-cluster",
            release_name=CLUSTER_RELEASE,
            values=_cluster_values(args),
            claims=_DISKS,
        )
        cluster = Chart(name, cluster_args, self.child(depends_on=[operator]))
        own = {
            "clusterID": site.namespace,
            "fsName": _FILE_SYSTEM,
            "pool": f"{_FILE_SYSTEM}-{_POOL}",
        }
        imported = site.nebari and site.nebari.ceph_parameters
        # Like the chart's own class, except that a volume outlasts its claim.
        storage_class = k8s.storage.v1.StorageClass(
            name,
            metadata={"name": STORAGE_CLASS},
            provisioner=site.namespace + DRIVER_SUFFIX,
            parameters=dict(imported or own | _driver_secrets(site.namespace)),
            reclaim_policy="Retain",
            allow_volume_expansion=True,
            opts=self.child(depends_on=[cluster]),
        )
        self.storage_class: pulumi.Output[str] = storage_class.metadata.name
        self.register_outputs({})


def _operator_values(site: Site) -> Values:
    return {
        "nodeSelector": site.general.node_selector,
        "monitoring": {"enabled": False},
        "csi": {
            "enableRbdDriver": False,
            "provisionerReplicas": 1,
            # Users' nodes are tainted, and must mount it too.
            "pluginTolerations": [{"operator": "Exists", "effect": "NoSchedule"}],
        },
    }


def _cluster_values(args: CephArgs) -> Values:
    return {
        "operatorNamespace": args.site.namespace,
        **{part: {"enabled": False} for part in ("monitoring", "toolbox")},
        "cephBlockPools": [],
        "cephObjectStores": [],
        "cephClusterSpec": _cluster(args),
        "cephFileSystems": [_file_system()],
    }


def _cluster(args: CephArgs) -> Values:
    def disk(size: pulumi.Input[str]) -> dict[str, Any]:
        chosen = {"storageClassName": args.disk_class} if args.disk_class else {}
        return {"resources": {"requests": {"storage": size}}, **chosen}

    general = args.site.general.affinity
    block = {**disk(args.disk_size), "volumeMode": "Block", "accessModes": ["ReadWriteOnce"]}
    device_set = {
        "name": "set1",
        "count": 1,
        **dict.fromkeys(("portable", "tuneDeviceClass", "tuneFastDeviceClass"), True),
        "encrypted": False,
        "placement": general,
        "resources": None,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": block}],
    }
    single = {"count": 1, "allowMultiplePerNode": True}
    settings = {
        "bdev_flock_retry": "20",
        "bluefs_buffered_io": "false",
        "mon_data_avail_warn": "10",
        "mon_warn_on_pool_no_redundancy": "false",
        "osd_pool_default_size": "1",
    }
    return {
        "cephConfig": {"global": settings},
        "cephVersion": {"image": str(args.site.images["ceph"]), "allowUnsupported": False},
        "dataDirHostPath": "/var/lib/rook",
        # Rook ignores Nebari's key, and placing the monitor now would restart it.
        "placement": {"additionalProperties" if args.site.nebari else "all": general},
        "mon": {**single, "volumeClaimTemplate": {"spec": disk("10Gi")}},
        "mgr": {**single, "modules": [{"name": "rook", "enabled": True}]},
        "storage": {"storageClassDeviceSets": [device_set], "onlyApplyOSDPlacement": False},
        "crashCollector": {"disable": True},
        "dashboard": {"enabled": True, "ssl": False},
        "logCollector": {"enabled": True, "periodicity": "daily", "maxLogSize": "500M"},
        "resources": None,  # The chart's requests would not fit on a general node.
        "priorityClassNames": {
            "mon": _NODE_CRITICAL,
            "osd": _NODE_CRITICAL,
            "mgr": _CLUSTER_CRITICAL,
        },
        "disruptionManagement": {
            "managePodBudgets": True,
            "osdMaintenanceTimeout": 30,
            "pgHealthCheckTimeout": 0,
        },
    }


def _file_system() -> Values:
    one_copy = {"replicated": {"size": 1}}
    server = {
        "activeCount": 1,
        "activeStandby": True,
        "priorityClassName": _CLUSTER_CRITICAL,
        "resources": {"limits": {"memory": "4Gi"}, "requests": {"cpu": "1000m", "memory": "4Gi"}},
    }
    return {
        "name": _FILE_SYSTEM,
        "spec": {
            "metadataPool": one_copy,
            "dataPools": [{"name": _POOL, "failureDomain": "host", **one_copy}],
            "metadataServer": server,
        },
        "storageClass": {
            "enabled": True,
            "isDefault": False,
            "name": _FILE_SYSTEM,
            "pool": _POOL,
            "reclaimPolicy": "Delete",
            "allowVolumeExpansion": True,
            "volumeBindingMode": "Immediate",
            "annotations": {},
            "labels": {},
            "mountOptions": [],
            "parameters": _driver_secrets("{{ .Release.Namespace }}"),
        },
    }


def _driver_secrets(namespace: str) -> dict[str, str]:
    users = {"provisioner": "provisioner", "controller-expand": "provisioner", "node-stage": "node"}
    parameters = {"fstype": "ext4"}
    for step, user in users.items():
        parameters[f"{step}-secret-name"] = f"rook-csi-cephfs-{user}"
        parameters[f"{step}-secret-namespace"] = namespace
    return {f"csi.storage.k8s.io/{key}": value for key, value in parameters.items()}

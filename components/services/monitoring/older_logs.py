"""The logs of the releases 2025.10 and 2026.3: Promtail, Loki 2, and MinIO or a bucket."""

import json
from collections.abc import Mapping

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    OutsideBucket,
    Site,
    Values,
    generate,
    merge_values,
)
from repot.components.kit.minio import MINIO_PORT, Minio, MinioArgs
from repot.components.kit.workload import requests
from repot.components.services.monitoring.logs_args import LogsArgs

_STORE = "nebari-loki-minio"
_STORE_HOLDS = "the stored logs"
_WORKING_FOLDER = "/var/loki/compactor/data"
_CLAIMS = ChartClaims(
    holds="the logs that Loki has yet to store",
    shaped_by=(
        "backend.persistence.volumeClaimsEnabled",
        "backend.replicas",  # Scaling down deletes a claim.
        "nameOverride",
        "read.legacyReadTarget",
        "singleBinary.replicas",
        "write.persistence.volumeClaimsEnabled",
    ),
)


def declare_older_logs(owner: Component, args: LogsArgs) -> None:
    """Declare Loki 2, its store and Promtail."""
    store = _in_bucket(args.bucket) if args.bucket else _in_minio(_declare_store(owner, args))
    if args.site.hardened:
        sizes = dict.fromkeys(("backend", "read", "write"), requests("20m", "128Mi"))
        # The store's key is in Loki's config file.
        store = merge_values(store, sizes, {"loki": {"configStorageType": "Secret"}})
    loki_args = ChartArgs(
        site=args.site,
        chart="loki",
        release_name="nebari-loki",
        values=merge_values(
            _loki_values(args.site),
            store,
            _self_monitoring(args),
            _named(args.site, "nebari-loki"),
        ),
        overrides=args.loki_overrides,
        claims=_CLAIMS,
    )
    loki = Chart(owner.part("loki"), loki_args, owner.child())
    promtail = ChartArgs(
        site=args.site,
        chart="promtail",
        release_name="nebari-promtail",
        values=merge_values(_promtail_values(), _scope(args), _named(args.site, "nebari-promtail")),
        overrides=args.promtail_overrides,
    )
    Chart(owner.part("promtail"), promtail, owner.child(depends_on=[loki]))


def _declare_store(owner: Component, args: LogsArgs) -> "Minio | _AbsentMinio":
    if not args.minio:
        return _AbsentMinio(owner.part("minio"), owner.child())
    minio = MinioArgs(
        site=args.site,
        release_name=_STORE,
        buckets=["chunks", "ruler", "admin", "loki"],
        size=args.minio_size,
        holds=_STORE_HOLDS,
        overrides=args.minio_overrides,
    )
    return Minio(owner.part("minio"), minio, owner.child())


class _AbsentMinio(Component):
    """The address and password of MinIO with no server, for the operator's overrides to go over.

    Nebari gives Loki these either way, and other settings would restart it. The type is MinIO's
    so that the password keeps its URN when MinIO is switched on or off.
    """

    def __init__(self, name: str, opts: pulumi.ResourceOptions) -> None:
        super().__init__("repot:kit:Minio", name, opts)
        self.user = "admin"
        self.password = generate(self, "password", f"the password to {_STORE_HOLDS}")
        self.release_name = _STORE
        self.register_outputs({})


def _in_minio(store: Minio | _AbsentMinio) -> Values:
    endpoint = pulumi.Output.concat("http://", store.release_name, f":{MINIO_PORT}")
    bucket_access = {
        "endpoint": endpoint,
        "accessKeyId": store.user,
        "secretAccessKey": store.password,
        "s3ForcePathStyle": True,
    }
    return {
        "loki": {"storage": {"type": "s3", "s3": bucket_access}},
        "storageConfig": {"aws": {"s3": endpoint, "s3ForcePathStyle": True}},
    }


def _in_bucket(bucket: OutsideBucket) -> Values:
    def quoted(text: pulumi.Input[str]) -> pulumi.Output[str]:
        """Quote a text.

        The chart pastes it into YAML, where a key of digits would become a number.
        """
        return pulumi.Output.from_input(text).apply(json.dumps)

    service = bucket.service
    access = {
        "endpoint": service.endpoint,
        "region": quoted(service.region),
        "accessKeyId": quoted(service.access_key_id),
        "secretAccessKey": quoted(service.secret_access_key),
        "s3ForcePathStyle": True,
    }
    # Chunks, the index and rules each have a prefix of their own.
    names = dict.fromkeys(("chunks", "ruler", "admin"), quoted(bucket.name))
    return {
        "loki": {
            "storage": {"type": "s3", "s3": access, "bucketNames": names},
            "configStorageType": "Secret",  # The keys are in that file.
        }
    }


def _loki_values(site: Site) -> Values:
    placed = {"nodeSelector": site.general.node_selector}
    return {
        "loki": {
            "auth_enabled": False,  # No route leads to it.
            "commonConfig": {"replication_factor": 1},
            **_retention(),
            **_index(),
        },
        **{part: {"replicas": 1, **placed} for part in ("backend", "read", "write")},
        "gateway": placed,
        "minio": {"enabled": False},  # The chart's own.
    }


def _self_monitoring(args: LogsArgs) -> Values:
    """Return the values for self-monitoring.

    It is off, unless the overrides install the Grafana Agent operator that it needs.

    Otherwise the chart makes objects whose CRDs come only with that operator, and cannot install.
    """
    no_operator = {"grafanaAgent": {"installOperator": False}}
    if args.site.nebari and args.site.nebari.loki_monitors_itself:
        return {"monitoring": {"selfMonitoring": no_operator}}
    agent = args.loki_overrides
    for key in ("monitoring", "selfMonitoring", "grafanaAgent"):
        agent = found if isinstance(found := agent.get(key), Mapping) else {}
    if agent.get("installOperator"):
        return {}
    off = {"enabled": False, **no_operator}
    # The chart refuses to keep its `helm test` without it.
    return {"monitoring": {"selfMonitoring": off}, "test": {"enabled": False}}


def _retention() -> Values:
    return {
        "limits_config": {"retention_period": "60d"},
        "compactor": {
            "compaction_interval": "1h",
            "retention_delete_delay": "1h",
            "retention_delete_worker_count": 150,
            "retention_enabled": True,
            "shared_store": "s3",
            "working_directory": f"{_WORKING_FOLDER}/retention",
        },
    }


def _index() -> Values:
    period = {
        "from": "2024-03-01",
        "index": {"period": "24h", "prefix": "loki_index_"},
        "object_store": "s3",
        "schema": "v11",
        "store": "boltdb-shipper",
    }
    shipper = {
        "active_index_directory": f"{_WORKING_FOLDER}/index",
        "cache_location": f"{_WORKING_FOLDER}/boltdb-cache",
        "shared_store": "s3",
    }
    return {"schema_config": {"configs": [period]}, "storage_config": {"boltdb_shipper": shipper}}


def _named(site: Site, release: str) -> Values:
    """Return the value from which both charts name their ClusterRole."""
    return {"fullnameOverride": site.cluster_wide(release)} if site.has_own_names else {}


def _scope(args: LogsArgs) -> Values:
    only = {
        "action": "keep",
        "source_labels": ["__meta_kubernetes_namespace"],
        "regex": "|".join(args.namespaces),
    }
    return {"config": {"snippets": {"extraRelabelConfigs": [only]}}} if args.namespaces else {}


def _promtail_values() -> Values:
    """Return Promtail's values.

    It runs on every node, whatever taints the operator gives a group.
    """
    any_taint = {"operator": "Exists", "effect": "NoSchedule"}
    control_plane = [
        {"key": f"node-role.kubernetes.io/{role}", **any_taint}
        for role in ("master", "control-plane")
    ]
    return {"tolerations": [*control_plane, any_taint]}

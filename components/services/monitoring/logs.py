"""Every pod's log: Alloy collects it, and Loki keeps it on a disk or in a bucket."""

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    DataVolume,
    DataVolumeArgs,
    OutsideBucket,
    Site,
    Values,
    merge_values,
    secret,
)
from repot.components.kit.workload import requests
from repot.components.services.monitoring.collector import collector_chart
from repot.components.services.monitoring.logs_args import LogsArgs, LogsSettings
from repot.components.services.monitoring.older_logs import declare_older_logs
from repot.model.upgrades import MONITORING
from repot.model.values import value_at

__all__ = ["Logs", "LogsArgs", "LogsSettings", "loki_url"]

_RELEASE = "repot-loki"
_ON_DISK = "filesystem"
_STORE_TYPE = "loki.storage.type"
_OFF = {"enabled": False}


def loki_url(site: Site) -> str:
    """Return the address at which the cluster's pods reach Loki."""
    if not site.release.is_current(MONITORING):
        return f"http://loki-gateway.{site.namespace}"
    return f"http://{_RELEASE}.{site.namespace}:3100"


class Logs(Component):
    """Loki and a collector, which keep the pods' logs for 60 days."""

    def __init__(
        self, name: str, args: LogsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Logs", name, opts)
        if args.site.release.is_current(MONITORING):
            loki = self._declare_loki(args)
            collector = collector_chart(args.site, loki_url(args.site), args.namespaces)
            Chart(self.part("collector"), collector, self.child(depends_on=[loki]))
        else:
            declare_older_logs(self, args)
        self.register_outputs({})

    def _declare_loki(self, args: LogsArgs) -> Chart:
        store = value_at(args.loki_overrides, _STORE_TYPE) or ("s3" if args.bucket else _ON_DISK)
        # The claim is not the chart's, so that it can grow and no override can drop it.
        claim = {"claimName": self._declare_disk(args, has_every_log=store == _ON_DISK)}
        persistence = {
            "enabled": False,
            "storageClass": None,
            "dataVolumeParameters": {"persistentVolumeClaim": claim},
        }
        chart = ChartArgs(
            site=args.site,
            chart="loki",
            release_name=_RELEASE,
            values=merge_values(
                _one_process(args.site),
                _storage(store),
                self._bucket_values(args.site, args.bucket) if args.bucket else {},
            ),
            overrides=args.loki_overrides,
            enforced={
                # The default name is that of an older release's Secret, which may still be there.
                "nameOverride": _RELEASE,
                "fullnameOverride": _RELEASE,
                "deploymentMode": "Monolithic",
                "singleBinary": {"replicas": 1, "persistence": persistence},
            },
            claims=ChartClaims(holds="the way to the stored logs", shaped_by=(_STORE_TYPE,)),
        )
        return Chart(self.part("store"), chart, self.child())

    def _declare_disk(self, args: LogsArgs, *, has_every_log: bool) -> pulumi.Output[str]:
        """Declare Loki's disk. Each use has its own, since an index is valid for one store only."""
        part, size, holds = (
            ("disk", "50Gi", "the stored logs")
            if has_every_log
            else ("buffer", "10Gi", "the logs that Loki has yet to store")
        )
        volume = DataVolumeArgs(
            site=args.site,
            claim_name=f"{_RELEASE}-{part}",
            size=args.disk_size or size,
            holds=holds,
        )
        return DataVolume(self.part(part), volume, self.child()).claim_name

    def _bucket_values(self, site: Site, bucket: OutsideBucket) -> Values:
        """Declare the bucket's keys as variables, since the chart would paste them into YAML."""
        service = bucket.service
        variables = {
            "AWS_ACCESS_KEY_ID": service.access_key_id,
            "AWS_SECRET_ACCESS_KEY": service.secret_access_key,
        }
        keys = secret(self, "keys", site, f"{_RELEASE}-keys", variables)
        access = {"endpoint": service.endpoint, "region": service.region, "s3ForcePathStyle": True}
        return {
            "loki": {"storage": {"s3": access, "bucketNames": {"chunks": bucket.name}}},
            "singleBinary": {
                "extraEnvFrom": [{"secretRef": {"name": keys.name}}],
                "podAnnotations": {"checksum/keys": keys.checksum},
            },
        }


def _one_process(site: Site) -> Values:
    """Return the values that leave one pod, which has no rights in the cluster."""
    return {
        "loki": {
            "analytics": {"reporting_enabled": False},
            "auth_enabled": False,  # No route leads to it.
            "commonConfig": {"replication_factor": 1},
        },
        "singleBinary": {
            **requests("50m", "256Mi"),
            "nodeSelector": site.general.node_selector,
        },
        **{part: {"replicas": 0} for part in ("backend", "read", "write")},
        **dict.fromkeys(("chunksCache", "gateway", "lokiCanary", "resultsCache", "ruler"), _OFF),
        "defaults": {"automountServiceAccountToken": False},
        "rbac": {"namespaced": True},
        "sidecar": {"rules": _OFF},
        "test": _OFF,
    }


def _storage(store: str) -> Values:
    period = {
        "from": "2025-01-01",
        # An older release's index, which may be in the same bucket, has another prefix.
        "index": {"period": "24h", "prefix": "index_"},
        "object_store": store,
        "schema": "v13",
        "store": "tsdb",
    }
    return {
        "loki": {
            "compactor": {"retention_enabled": True, "delete_request_store": store},
            "limits_config": {"retention_period": "60d"},
            "schemaConfig": {"configs": [period]},
            "storage": {"type": store},
        }
    }

"""What the logs are declared from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pulumi

from repot.components.kit import OutsideBucket, Site, Values


@dataclass(frozen=True, kw_only=True)
class LogsSettings:
    """The settings of Loki, which stores the pods' logs, and of their collector."""

    bucket: OutsideBucket | None = None
    """A bucket for the logs, in place of a disk."""

    disk_size: pulumi.Input[str] | None = None
    """The size of Loki's disk, from release 2027.1 on. The default is 50Gi, or 10Gi with a
    bucket."""

    loki_overrides: Values = field(default_factory=dict)
    """Helm values for Loki's chart. They count as secret, as the other overrides do."""

    namespaces: Sequence[str] = ()
    """The namespaces whose pods' logs to collect. With none, it is every pod's."""

    minio: bool = True
    """Whether to run MinIO, before release 2027.1. With neither that nor a bucket,
    `loki_overrides` must name a store under `loki.storage`."""

    minio_size: pulumi.Input[str] = "50Gi"
    """The size of MinIO's disk, before release 2027.1."""

    minio_overrides: Values = field(default_factory=dict)
    """Helm values for MinIO's chart, before release 2027.1."""

    promtail_overrides: Values = field(default_factory=dict)
    """Helm values for Promtail's chart, before release 2027.1."""


@dataclass(frozen=True, kw_only=True)
class LogsArgs(LogsSettings):
    """The arguments of `Logs`."""

    site: Site

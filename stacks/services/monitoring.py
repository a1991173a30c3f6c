"""Metrics, logs and dashboards."""

import pulumi

from repot.components.kit import RealmAccess
from repot.components.services.monitoring import Logs, LogsArgs, Monitoring, MonitoringArgs
from repot.stacks.context import Context
from repot.stacks.warnings import warn


def declare(
    context: Context,
    opts: pulumi.ResourceOptions,
    access: RealmAccess,
    hub_token: pulumi.Input[str],
) -> None:
    settings = context.config.monitoring
    metrics = Monitoring(
        "monitoring", MonitoringArgs(site=context.site, realm=access, hub_token=hub_token), opts
    )
    if not settings.minio_enabled and "loki" not in settings.overrides.loki:
        warn(
            "With `monitoring.minio_enabled: false`, Loki has nowhere to store logs. "
            "Name a store in `monitoring.overrides.loki.loki.storage`."
        )
    logs = LogsArgs(
        site=context.site,
        minio=settings.minio_enabled,
        loki_overrides=settings.overrides.loki,
        promtail_overrides=settings.overrides.promtail,
        minio_overrides=settings.overrides.minio,
    )
    # Loki's chart makes its monitors and alerts only if Prometheus's CRDs are there already.
    Logs("logs", logs, opts.merge(pulumi.ResourceOptions(depends_on=[metrics])))

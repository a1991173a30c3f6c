"""Declares metrics, logs and dashboards from the config."""

import pulumi

from repot.components.kit import OutsideBucket, RealmAccess
from repot.components.services.monitoring import Logs, LogsArgs, Monitoring, MonitoringArgs
from repot.components.services.monitoring.dashboards import dashboard_files
from repot.config.quirks import Part
from repot.model.values import value_at
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def declare(
    context: Context,
    opts: pulumi.ResourceOptions,
    access: RealmAccess,
    hub_token: pulumi.Input[str],
    bucket: OutsideBucket | None = None,
    sign_in: pulumi.Input[str] | None = None,
) -> Monitoring:
    settings = context.config.monitoring
    args = MonitoringArgs(
        site=context.site,
        realm=access,
        hub_token=hub_token,
        sign_in=sign_in,
        dashboards=saved_part(context, Part.DASHBOARDS, dashboard_files()),
    )
    metrics = Monitoring("monitoring", args, opts)
    is_guest = context.has_new_defaults and context.capabilities.is_shared
    # Nebari and 0.5.0 ignored this override, so obeying it now would resize their disks.
    size = context.has_new_defaults and value_at(settings.overrides.minio, "persistence.size")
    logs = LogsArgs(
        site=context.site,
        bucket=bucket,
        minio=settings.minio_enabled,
        loki_overrides=settings.overrides.loki,
        promtail_overrides=settings.overrides.promtail,
        minio_size=size or LogsArgs.minio_size,
        minio_overrides=settings.overrides.minio,
        # On a cluster that others use too, their logs are not this platform's to read.
        namespaces=[context.site.namespace] if is_guest else (),
    )
    # Loki's chart makes its monitors and alerts only if Prometheus's CRDs are there already.
    Logs("logs", logs, opts.merge(pulumi.ResourceOptions(depends_on=[metrics])))
    return metrics

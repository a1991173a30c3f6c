"""The config's settings for metrics, logs and dashboards."""

from repot.components import LogsSettings, MonitoringSettings, OutsideBucket
from repot.components.services.monitoring.dashboards import dashboard_files
from repot.config.quirks import Part
from repot.model.upgrades import ARGO
from repot.model.values import value_at
from repot.model.workflows import workflows_namespace
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def settings(context: Context, bucket: OutsideBucket | None) -> MonitoringSettings | None:
    config, site = context.config, context.site
    block = config.monitoring
    if not block.enabled:
        return None
    is_guest = context.has_new_defaults and context.capabilities.is_shared
    # Nebari and 0.5.0 ignored this override, so obeying it now would resize their disks.
    size = context.has_new_defaults and value_at(block.overrides.minio, "persistence.size")
    namespaces = [site.namespace]
    if config.argo_workflows.enabled and site.release.is_current(ARGO):
        namespaces.append(workflows_namespace(site.namespace))
    logs = LogsSettings(
        bucket=bucket,
        disk_size=value_at(block.overrides.loki, "singleBinary.persistence.size"),
        minio=block.minio_enabled,
        loki_overrides=block.overrides.loki,
        promtail_overrides=block.overrides.promtail,
        minio_size=size or LogsSettings.minio_size,
        minio_overrides=block.overrides.minio,
        # On a cluster that others use too, their logs are not this platform's to read.
        namespaces=namespaces if is_guest else (),
    )
    ours = dashboard_files(
        site.release,
        has_conda_store=config.conda_store.is_enabled,
        has_dask=config.dask_gateway.is_enabled,
    )
    dashboards = saved_part(context, Part.DASHBOARDS, ours)
    return MonitoringSettings(dashboards=dashboards, logs=logs)

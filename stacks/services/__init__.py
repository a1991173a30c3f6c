"""The realm and every service. Each module beside this one reads one service's config."""

from urllib.parse import urlsplit

from repot.components import (
    ArgoSettings,
    ConfigCopySettings,
    HealthchecksSettings,
    NetworkSettings,
    Services,
    ServicesArgs,
)
from repot.model.clouds.registry import PROVIDERS
from repot.model.outputs import ServicesOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import buckets
from repot.stacks.services import (
    backup,
    conda_store,
    dask_gateway,
    extensions,
    jupyterhub,
    monitoring,
    plugins,
    realm,
    trust,
)


def declare(context: Context) -> tuple[Services, ServicesOutputs]:
    args = services_args(context)
    services = Services("services", args, context.in_cluster.merge(trust.in_keycloak(context)))
    return services, ServicesOutputs(urls=services.urls)


def services_args(context: Context) -> ServicesArgs:
    config, site = context.config, context.site
    certificate, checks = config.certificate, config.monitoring.healthchecks
    builds_bucket, logs_bucket = buckets(context)
    return ServicesArgs(
        site=site,
        host=context.ingress.host,
        home_claim=context.storage.home_claim,
        ca_bundle=trust.ca_bundle(context),
        verifies_certificate=trust.pods_verify(context),
        certificate_secret=certificate.secret_name if certificate.type == "existing" else None,
        realm=realm.settings(context),
        hub=jupyterhub.settings(context),
        conda_store=conda_store.settings(context, builds_bucket)
        if config.conda_store.is_enabled
        else None,
        dask=dask_gateway.settings(context) if config.dask_gateway.is_enabled else None,
        argo=_argo(context),
        monitoring=monitoring.settings(context, logs_bucket),
        healthchecks=HealthchecksSettings(chart_version=checks.kuberhealthy_helm_version)
        if checks.enabled
        else None,
        network=_network(context),
        backup=backup.settings(context),
        snapshot_driver=PROVIDERS[config.provider].disk_driver if site.hardened else None,
        config_copy=ConfigCopySettings(
            settings=config.revealed(), root_password=context.identity.root_password
        ),
        charts=extensions.charts(context),
        containers=extensions.containers(context),
        plugins=plugins.programs(context),
    )


def _argo(context: Context) -> ArgoSettings | None:
    argo = context.config.argo_workflows
    if not argo.enabled:
        return None
    runs_controller = argo.runs_controller(context.site.hardened)
    return ArgoSettings(overrides=argo.overrides, runs_controller=runs_controller)


def _network(context: Context) -> NetworkSettings:
    store, port = context.config.object_storage, None
    if store and store.endpoint:
        endpoint = urlsplit(store.endpoint)
        port = endpoint.port or (80 if endpoint.scheme == "http" else 443)
    ranges = context.capabilities.address_ranges
    return NetworkSettings(cluster_ranges=ranges, object_store_port=port)

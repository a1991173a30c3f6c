"""The realm and every service. This module wires them; each one beside it reads one's config."""

from dataclasses import replace

import pulumi

from repot.components.kit import Platform
from repot.model.keycloak import BASE_PATH
from repot.model.outputs import ServicesOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import buckets
from repot.stacks.services import (
    argo,
    backup,
    conda_store,
    config_copy,
    dask_gateway,
    extensions,
    forward_auth,
    healthchecks,
    jupyterhub,
    monitoring,
    network_policies,
    plugins,
    realm,
    snapshots,
    ssh,
    trust,
)


def declare(context: Context) -> ServicesOutputs:
    config, generated = context.config, backup.Generated()
    builds_bucket, logs_bucket = buckets(context)
    opts = pulumi.ResourceOptions(providers=[context.kubernetes, trust.keycloak_provider(context)])
    accounts = realm.declare(context, opts)
    access = replace(accounts.access, trust=trust.declare(context, opts))

    # Nebari drew no token for monitoring while that was off, and an import creates nothing.
    has_token = config.monitoring.enabled or not context.quirks.lacks_monitoring_token
    hub_tokens = jupyterhub.declare_service_tokens(opts, monitoring=has_token)
    sign_in = forward_auth.declare(context, opts, access)
    environments = conda_store.declare(context, opts, access, builds_bucket)
    dask = dask_gateway.declare(
        context, opts, environments, hub_tokens["dask-gateway"], sign_in.middleware
    )
    jupyterhub.declare(context, opts, access, environments, dask.client_config_map, hub_tokens)
    ssh.declare(context, opts)
    config_secret = config_copy.declare(context, opts).secret_name

    paths = {"jupyterhub": "/", "keycloak": f"{BASE_PATH}/", "conda_store": "/conda-store/"}
    with_crds: list[pulumi.Resource] = []
    if config.argo_workflows.enabled:
        with_crds.append(argo.declare(context, opts, access, accounts.reader_password))
        paths["argo_workflows"] = "/argo/"
    if config.monitoring.enabled:
        token = hub_tokens["monitoring"]
        with_crds.append(
            monitoring.declare(context, opts, access, token, logs_bucket, sign_in.middleware)
        )
        paths["monitoring"] = "/monitoring/"

    after_crds = opts.merge(pulumi.ResourceOptions(depends_on=with_crds))
    if config.monitoring.healthchecks.enabled:
        healthchecks.declare(context, after_crds)
    extensions.declare_charts(context, after_crds)
    platform = Platform(
        site=context.site,
        realm=access,
        sign_in=sign_in.middleware,
        home_claim=context.storage.home_claim,
        environments_claim=environments.claim_name,
        opts=opts,
    )
    urls = {
        **{name: access.url(path) for name, path in paths.items()},
        **extensions.declare_containers(context, platform, config_secret),
        **plugins.declare(context, platform),
    }
    if context.site.hardened:
        network_policies.declare(context, opts)
        snapshots.declare(context, opts)
    backup.declare(context, opts, generated)
    return ServicesOutputs(urls=urls)

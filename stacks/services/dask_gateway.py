"""Declares Dask Gateway from the config."""

import pulumi

from repot.components.services.conda_store import CondaStore
from repot.components.services.dask_gateway import (
    Clusters,
    CondaStoreAccess,
    DaskGateway,
    DaskGatewayArgs,
)
from repot.components.services.dask_gateway.workloads import (
    packaged_controller_code,
    packaged_gateway_code,
)
from repot.config.profile_values import dask_profiles
from repot.config.quirks import Part
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def declare(
    context: Context,
    opts: pulumi.ResourceOptions,
    conda_store: CondaStore,
    hub_token: pulumi.Input[str],
    forward_auth_middleware: pulumi.Input[str],
) -> DaskGateway:
    config = context.config
    # While the gateway runs Nebari's code, any other settings would restart it.
    has_own_code = not saved_part(context, Part.DASK_GATEWAY, {})
    as_written = config.profiles.model_dump(mode="json")["dask_worker"]
    args = DaskGatewayArgs(
        site=context.site,
        host=context.ingress.host,
        clusters=Clusters(
            nodes=context.capabilities.worker,
            provider=config.provider,
            profiles=dask_profiles(config) if has_own_code else as_written,
            keeps_order=has_own_code,
        ),
        conda_store=CondaStoreAccess(
            local_endpoint=conda_store.local_endpoint,
            token=conda_store.tokens["dask-gateway"],
            claim_name=conda_store.claim_name,
            default_namespace=config.conda_store.default_namespace,
        ),
        hub_token=hub_token,
        forward_auth_middleware=forward_auth_middleware,
        gateway_code=saved_part(context, Part.DASK_GATEWAY, packaged_gateway_code()),
        controller_code=saved_part(context, Part.DASK_CONTROLLER, packaged_controller_code()),
    )
    return DaskGateway("dask-gateway", args, opts)

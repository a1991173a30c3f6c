"""The config's settings for Dask Gateway."""

from repot.components import DaskClusters, DaskSettings
from repot.components.services.dask_gateway.workloads import (
    packaged_controller_code,
    packaged_gateway_code,
)
from repot.config.profile_values import dask_profiles
from repot.config.quirks import Part
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def settings(context: Context) -> DaskSettings:
    config = context.config
    # While the gateway runs Nebari's code, any other settings would restart it.
    has_own_code = not saved_part(context, Part.DASK_GATEWAY, {})
    as_written = config.profiles.model_dump(mode="json")["dask_worker"]
    return DaskSettings(
        clusters=DaskClusters(
            nodes=context.capabilities.worker,
            provider=config.provider,
            profiles=dask_profiles(config) if has_own_code else as_written,
            keeps_order=has_own_code,
        ),
        gateway_code=saved_part(context, Part.DASK_GATEWAY, packaged_gateway_code(context.site)),
        controller_code=saved_part(context, Part.DASK_CONTROLLER, packaged_controller_code()),
    )

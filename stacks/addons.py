"""What the cluster needs before any workload: the namespace, CRDs and the cloud's controllers."""

import pulumi

from repot.components import Addons, AddonsArgs, PrivateRegistry
from repot.config.quirks import Part
from repot.model.outputs import AddonsOutputs
from repot.model.upgrades import TRAEFIK
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def declare(context: Context) -> tuple[Addons, AddonsOutputs]:
    args = AddonsArgs(
        site=context.site,
        shares_newer_crds=bool(context.config.ingress.shared_crds),
        keeps_older_crds=context.has_taken(TRAEFIK),
        private_registry=_private_registry(context),
    )
    addons = Addons("addons", context.cloud.with_addons(context, args), context.in_cluster)
    return addons, AddonsOutputs(namespace=addons.namespace)


def _private_registry(context: Context) -> PrivateRegistry | None:
    registry = context.config.external_container_reg
    if not registry.enabled:
        return None
    assert registry.access_key_id and registry.secret_access_key
    assert registry.extcr_account and registry.extcr_region
    return PrivateRegistry(
        access_key_id=pulumi.Output.secret(registry.access_key_id.get_secret_value()),
        secret_access_key=pulumi.Output.secret(registry.secret_access_key.get_secret_value()),
        account=registry.extcr_account,
        region=registry.extcr_region,
        scripts=saved_part(context, Part.REGISTRY_LOGIN, {}),
    )

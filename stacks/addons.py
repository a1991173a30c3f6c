"""What the cluster needs before any workload: the namespace, CRDs and the cloud's controllers."""

from dataclasses import dataclass

import pulumi

from repot.components import Addons, AddonsArgs, PrivateRegistry
from repot.config.quirks import Part
from repot.model.outputs import AddonsOutputs
from repot.model.upgrades import TRAEFIK
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


@dataclass(frozen=True, kw_only=True)
class _Outputs(AddonsOutputs):
    # Going back from an upgrade must not delete a CRD, which other namespaces may use by then.
    has_version_3_crds: bool | None


def declare(context: Context) -> tuple[Addons, AddonsOutputs]:
    had_version_3 = bool(context.last_output("addons", "has_version_3_crds"))
    args = AddonsArgs(
        site=context.site,
        shares_newer_crds=bool(context.config.ingress.shared_crds),
        keeps_older_crds=context.has_taken(TRAEFIK),
        keeps_version_3_crds=had_version_3,
        private_registry=_private_registry(context),
    )
    addons = Addons("addons", context.cloud.with_addons(context, args), context.in_cluster)
    has_version_3 = had_version_3 or context.site.release.is_current(TRAEFIK)
    return addons, _Outputs(namespace=addons.namespace, has_version_3_crds=has_version_3 or None)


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

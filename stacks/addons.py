"""What the cluster needs before any workload: the namespace, CRDs and the cloud's controllers."""

import pulumi

from repot.components.addons.namespace import Namespace, NamespaceArgs
from repot.components.addons.registry_login import RegistryLogin, RegistryLoginArgs
from repot.components.addons.traefik_crds import TraefikCrds
from repot.config.quirks import Part
from repot.model.outputs import AddonsOutputs
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def declare(context: Context) -> AddonsOutputs:
    opts = pulumi.ResourceOptions(providers=[context.kubernetes])
    args = NamespaceArgs(name=context.site.namespace, is_labelled=context.site.has_own_names)
    namespace = Namespace("namespace", args, opts)
    newer_group = context.site.hardened and not context.config.ingress.shared_crds
    TraefikCrds("traefik-crds", opts, newer_group=newer_group)
    inside = opts.merge(pulumi.ResourceOptions(depends_on=[namespace]))
    context.cloud.declare_addons(context, inside)
    if context.config.external_container_reg.enabled:
        _declare_registry_login(context, inside)
    return AddonsOutputs(namespace=namespace.name)


def _declare_registry_login(context: Context, opts: pulumi.ResourceOptions) -> None:
    registry = context.config.external_container_reg
    assert registry.access_key_id and registry.secret_access_key
    assert registry.extcr_account and registry.extcr_region
    args = RegistryLoginArgs(
        site=context.site,
        access_key_id=pulumi.Output.secret(registry.access_key_id.get_secret_value()),
        secret_access_key=pulumi.Output.secret(registry.secret_access_key.get_secret_value()),
        account=registry.extcr_account,
        region=registry.extcr_region,
        scripts=saved_part(context, Part.REGISTRY_LOGIN, {}),
    )
    RegistryLogin("registry-login", args, opts)

"""The kinds of object that configure Traefik."""

import pulumi
import pulumi_kubernetes as k8s

from repot.components.addons.openapi import Schema, record
from repot.components.addons.traefik_schemas import SPECS
from repot.components.kit import TRAEFIK_GROUP, Component
from repot.components.kit.route import TRAEFIK_VERSION
from repot.model.traefik import NEWER_GROUP

_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
# Where Nebari's names stray from the rule.
_IRREGULAR_NAMES = {
    "MiddlewareTCP": {"listKind": "MiddlewareTCPList"},
    "ServersTransport": {"singular": "serverstransports"},
}


class TraefikCrds(Component):
    """The CRDs of Traefik. Deleting one deletes every object of its kind, in every namespace."""

    def __init__(
        self, name: str, opts: pulumi.ResourceOptions | None = None, *, newer_group: bool = True
    ) -> None:
        super().__init__("repot:addons:TraefikCrds", name, opts)
        for kind, spec in SPECS.items():
            plural = f"{kind.lower()}s"
            names = {"kind": kind, "plural": plural, "singular": kind.lower()}
            nebaris = names | _IRREGULAR_NAMES.get(kind, {})
            self._define(plural, TRAEFIK_GROUP, nebaris, record(spec=spec))
            if newer_group:
                self._define(f"{plural}.{NEWER_GROUP}", NEWER_GROUP, names, _ANYTHING)
        self.register_outputs({})

    def _define(self, part: str, group: str, names: dict[str, str], schema: Schema) -> None:
        version = {
            "name": TRAEFIK_VERSION,
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": schema},
        }
        k8s.apiextensions.v1.CustomResourceDefinition(
            self.part(part),
            metadata={"name": f"{names['plural']}.{group}"},
            spec={"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
            opts=self.child(data=f"every {names['kind']} in the cluster"),
        )

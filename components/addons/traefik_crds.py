"""The kinds of object that configure Traefik."""

import pulumi
import pulumi_kubernetes as k8s

from repot.components.addons.openapi import Schema, record
from repot.components.addons.traefik_schemas import SPECS
from repot.components.kit import TRAEFIK_GROUP, Component
from repot.components.kit.route import TRAEFIK_VERSION

# Where Nebari's names stray from the rule.
_IRREGULAR_NAMES = {
    "MiddlewareTCP": {"listKind": "MiddlewareTCPList"},
    "ServersTransport": {"singular": "serverstransports"},
}


class TraefikCrds(Component):
    """Traefik's CRDs. Deleting one deletes every object of its kind, in every namespace."""

    def __init__(self, name: str, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("repot:addons:TraefikCrds", name, opts)
        for kind, spec in SPECS.items():
            self._define(kind, spec)
        self.register_outputs({})

    def _define(self, kind: str, spec: Schema) -> None:
        plural = f"{kind.lower()}s"
        names = {"kind": kind, "plural": plural, "singular": kind.lower()}
        version = {
            "name": TRAEFIK_VERSION,
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": record(spec=spec)},
        }
        k8s.apiextensions.v1.CustomResourceDefinition(
            self.part(plural),
            metadata={"name": f"{plural}.{TRAEFIK_GROUP}"},
            spec={
                "group": TRAEFIK_GROUP,
                "scope": "Namespaced",
                "names": names | _IRREGULAR_NAMES.get(kind, {}),
                "versions": [version],
            },
            opts=self.child(data=f"every {kind} in the cluster"),
        )

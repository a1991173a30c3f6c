"""The kinds of object that configure Traefik."""

from dataclasses import dataclass

import pulumi
import pulumi_kubernetes as k8s

from repot.components.addons.openapi import Schema, record
from repot.components.addons.traefik_schemas import SPECS
from repot.components.kit import Component
from repot.components.kit.route import TRAEFIK_VERSION
from repot.model.traefik import NEWER_GROUP, OLDER_GROUP

_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
# Where Nebari's names stray from the rule.
_IRREGULAR_NAMES = {
    "MiddlewareTCP": {"listKind": "MiddlewareTCPList"},
    "ServersTransport": {"singular": "serverstransports"},
}


@dataclass(frozen=True, kw_only=True)
class TraefikCrdsArgs:
    """The arguments of `TraefikCrds`."""

    older_group: bool = True
    newer_group: bool = True
    for_version_3: bool = False  # It has one more kind.


class TraefikCrds(Component):
    """The CRDs of Traefik. Deleting one deletes every object of its kind, in every namespace."""

    def __init__(
        self, name: str, args: TraefikCrdsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:TraefikCrds", name, opts)
        for kind, spec in SPECS.items() if args.older_group else ():
            names = _names(kind) | _IRREGULAR_NAMES.get(kind, {})
            self._define(names["plural"], OLDER_GROUP, names, record(spec=spec))
        kinds = [*SPECS, *(["ServersTransportTCP"] if args.for_version_3 else [])]
        for names in map(_names, kinds) if args.newer_group else ():
            self._define(f"{names['plural']}.{NEWER_GROUP}", NEWER_GROUP, names, _ANYTHING)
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


def _names(kind: str) -> dict[str, str]:
    return {"kind": kind, "plural": f"{kind.lower()}s", "singular": kind.lower()}

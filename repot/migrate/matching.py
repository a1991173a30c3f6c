"""Finds, by real identity, the legacy resource that each of ours is."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from repot.engine.declaration import Answers, Registration
from repot.errors import RepotError
from repot.migrate import manifests
from repot.migrate.bridged import row_for
from repot.migrate.generated import GENERATED
from repot.migrate.releases import RELEASE
from repot.migrate.shapes import convert
from repot.migrate.state import LegacyResource
from repot.model.properties import Properties


class LegacyAnswers(Answers):
    """Under replay, gives each resource the ID and outputs that it has in Nebari's state."""

    def __init__(self, legacy: Sequence[LegacyResource]) -> None:
        self.managed = [each for each in legacy if each.managed]
        self._read = [each for each in legacy if not each.managed]

    def match(self, new: Registration) -> LegacyResource | None:
        found = [] if new.is_provider else self._candidates(new)
        if len(found) > 1:
            addresses = " and ".join(each.address for each in found)
            raise RepotError(f"{new.urn} could be either of {addresses}.")
        return found[0] if found else None

    def resource(self, new: Registration) -> tuple[str, Properties]:
        old = self.match(new)
        if old is None:
            return super().resource(new)
        if new.type == RELEASE:
            return f"{new.plain['namespace']}/{new.plain['name']}", dict(new.inputs)
        if new.type.startswith("kubernetes:"):
            _, *place = manifests.identity(new.plain)
            live = manifests.legacy_manifest(old, new.type)
            return "/".join(filter(None, place)), live | {"metadata": new.inputs["metadata"]}
        return old.attributes["id"], convert(old.attributes, new.type)

    def look_up(self, token: str, arguments: Properties) -> Properties | None:
        rows = import_module(f"repot.migrate.rows.{token.partition(':')[0]}")
        for old in self._read:
            read = {key.replace("_", ""): value for key, value in old.attributes.items()}
            same = all(read.get(key.lower()) == value for key, value in arguments.items())
            if same and old.type == rows.LOOK_UPS[token]:
                return {"id": read["id"]}
        return None

    def _candidates(self, new: Registration) -> list[LegacyResource]:
        ours = new.plain
        if new.type == RELEASE:
            return [
                old
                for old in self.managed
                if old.type == "helm_release"
                and all(old.attributes[key] == ours[key] for key in ("namespace", "name"))
            ]
        if new.type.startswith("kubernetes:"):
            wanted = manifests.identity(ours)
            return [old for old in self.managed if manifests.legacy_identity(old) == wanted]
        row = row_for(new.type)
        of_type = [old for old in self.managed if old.type == row.terraform]
        if not row.identity:
            return [old for old in of_type if old.address == GENERATED.get(new.name)]
        wanted_values = _identity(ours, row.identity)
        return [
            old
            for old in of_type
            if _identity(convert(old.attributes, new.type), row.identity) == wanted_values
        ]


def _identity(fields: Properties, paths: Sequence[str]) -> list[Any]:
    found = []
    for path in paths:
        value: Any = fields
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        found.append(sorted(value) if isinstance(value, list) else value or None)
    return found

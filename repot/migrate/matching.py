"""Finds, by real identity, the legacy resource that each of ours is."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.error import YAMLError

from repot.clouds.registry import IMPORT_RULES
from repot.engine.declaration import Answers, Registration
from repot.errors import RepotError
from repot.migrate import manifests
from repot.migrate.generated import address_of
from repot.migrate.keycloak_rows import LOOK_UPS
from repot.migrate.releases import RELEASE
from repot.migrate.type_mapping import legacy_id, legacy_outputs, row_for
from repot.model.properties import Properties, label
from repot.tfstate.resources import LegacyResource

Pair = tuple[Registration, LegacyResource | None]
Index = dict[Hashable, list[LegacyResource]]


@contextmanager
def well_formed(old: LegacyResource | None = None) -> Iterator[None]:
    """Turn a failure to read attributes into a clear error.

    Each provider has its own shapes, so only using them shows a wrong one.
    """
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, YAMLError) as error:
        what = f"{old.full_address} in Nebari's state {old.stage}" if old else "Nebari's state"
        # The error's own text may quote a secret.
        raise RepotError(
            f"{what} has an attribute that is missing or damaged ({type(error).__name__}). "
            "Restore the state from its history, or run `nebari deploy` to refresh it."
        ) from None


class LegacyAnswers(Answers):
    """Gives each replayed resource the ID and outputs that it has in Nebari's state."""

    def __init__(self, legacy: Sequence[LegacyResource]) -> None:
        self.managed = [each for each in legacy if each.managed]
        self._read = [each for each in legacy if not each.managed]
        self._indexes: dict[str, Index] = {}

    def match(self, new: Registration) -> LegacyResource | None:
        found = [] if new.is_provider else self._candidates(new)
        if len(found) > 1:
            addresses = " and ".join(sorted(each.full_address for each in found))
            raise RepotError(
                f"Nebari's state has {addresses}, and either could be {label(new.urn)}. "
                "Take the one that is not in use out with `tofu state rm`."
            )
        return found[0] if found else None

    def pair(self, declared: Iterable[Registration]) -> list[Pair]:
        """Pair each declared resource with its counterpart. None of Nebari's serves twice."""
        pairs: list[Pair] = []
        taken = set()
        for new in declared:
            if new.custom and not new.is_provider:
                old = self.match(new)
                pairs.append((new, None if id(old) in taken else old))
                taken.add(id(old))
        return pairs

    def resource(self, new: Registration) -> tuple[str, Properties]:
        old = self.match(new)
        if old is None:
            return super().resource(new)
        if new.type == RELEASE:
            return f"{new.plain['namespace']}/{new.plain['name']}", dict(new.inputs)
        with well_formed(old):
            if new.type.startswith("kubernetes:"):
                _, *place = manifests.identity(new.plain)
                live = manifests.legacy_manifest(old, new.type)
                live |= manifests.legacy_status(old, new.type)
                return "/".join(filter(None, place)), live | {"metadata": new.inputs["metadata"]}
            return legacy_id(old, new.type), legacy_outputs(old, new.type)

    def look_up(self, token: str, arguments: Properties) -> Properties | None:
        for rules in IMPORT_RULES:  # They answer calls that no data source of Nebari's made.
            with well_formed():
                if (answer := rules.invoke(self.managed, token, arguments)) is not None:
                    return answer
        for old in self._read:
            read = {key.replace("_", ""): value for key, value in old.attributes.items()}
            same = all(read.get(key.lower()) == value for key, value in arguments.items())
            if same and old.type == LOOK_UPS.get(token) and isinstance(read.get("id"), str):
                return {"id": read["id"]}
        return None

    def _candidates(self, new: Registration) -> list[LegacyResource]:
        ours = new.plain
        if new.type == RELEASE:
            return self._index(RELEASE).get((ours["namespace"], ours["name"]), [])
        if new.type.startswith("kubernetes:"):
            return self._index("kubernetes").get(manifests.identity(ours), [])
        index, paths = self._index(new.type), row_for(new.type).identity
        if paths:
            return index.get(_identity(ours, paths), [])
        # By the end of its address, so that a module around it makes no difference.
        ending = f".{address_of(new.name)}"
        return [old for old in index.get(new.type, []) if f".{old.address}".endswith(ending)]

    def _index(self, kind: str) -> Index:
        if kind not in self._indexes:
            index: Index = defaultdict(list)
            for old in self.managed:
                with well_formed(old):
                    index[_legacy_identity(old, kind)].append(old)
            self._indexes[kind] = index  # Only when whole, since a replay asks from many threads.
        return self._indexes[kind]


def _legacy_identity(old: LegacyResource, kind: str) -> Hashable:
    """Return the real identity of one of Nebari's resources, or None if it is of another kind."""
    if kind == "kubernetes":
        return manifests.legacy_identity(old)
    if kind == RELEASE:
        is_release = old.type == "helm_release"
        return (old.attributes["namespace"], old.attributes["name"]) if is_release else None
    row = row_for(kind)
    if old.type != row.terraform:
        return None
    return _identity(legacy_outputs(old, kind), row.identity) if row.identity else kind


def _identity(fields: Properties, paths: Sequence[str]) -> str:
    found = []
    for path in paths:
        value: Any = fields
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        found.append(sorted(value) if isinstance(value, list) else value or None)
    return json.dumps(found)

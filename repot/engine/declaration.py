"""What a replayed program declared, and how its resources are answered."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from repot.model.properties import (
    Properties,
    is_provider,
    label,
    reveal,
)
from repot.state.stack_state import StackState


@dataclass(kw_only=True)
class Registration:
    """One resource or component, as the program registered it."""

    urn: str
    type: str
    name: str
    custom: bool  # False for a component.
    parent: str
    provider: str
    version: str
    protect: bool
    inputs: Properties
    dependencies: list[str]
    property_dependencies: dict[str, list[str]]
    ignore_changes: list[str]
    aliases: list[Properties]
    replacement_trigger: Any
    retain_on_delete: bool = False
    secret_outputs: list[str] = field(default_factory=list)
    # What the aliases resolve to, with those that it inherits from its parent.
    former_urns: list[str] = field(default_factory=list)
    id: str = ""
    outputs: Properties = field(default_factory=dict)

    @property
    def plain(self) -> Properties:
        """The inputs without their secret marks."""
        return dict(reveal(self.inputs))

    @property
    def is_provider(self) -> bool:
        return is_provider(self.type)

    @property
    def labels(self) -> list[str]:
        """What `patches` may call it: its present label, and then its former ones."""
        return list(dict.fromkeys(map(label, (self.urn, *self.former_urns))))

    def urn_in(self, stored: Container[str]) -> str:
        """Return the URN that a state knows it by, or its present one if the state lacks it."""
        return next((urn for urn in (self.urn, *self.former_urns) if urn in stored), self.urn)


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """All that one stack's program declared and exported."""

    root: Registration
    resources: list[Registration]
    warnings: list[str]  # Those meant for the operator.

    @property
    def exports(self) -> Properties:
        return self.root.outputs

    def __iter__(self) -> Iterator[Registration]:
        return iter(self.resources)

    def __getitem__(self, type_and_name: tuple[str, str]) -> Registration:
        for each in self.resources:
            if (each.type, each.name) == type_and_name:
                return each
        raise KeyError(type_and_name)


class Answers:
    """Gives what can be known with no provider. Subclasses know more."""

    def resource(self, new: Registration) -> tuple[str, Properties]:
        """Return the ID, empty if unknown, and the known outputs."""
        # Providers add fields inside objects, and those would read as None instead of unknown.
        known = {
            key: value
            for key, value in new.inputs.items()
            if key == "metadata" or not isinstance(reveal(value), dict)
        }
        return "", known

    def look_up(self, token: str, arguments: Properties) -> Properties | None:
        """Return the result of a provider function, or None if it is unknown."""
        return None


class StoredAnswers(Answers):
    """Gives each replayed resource the ID and outputs that it has in state."""

    def __init__(self, state: StackState) -> None:
        self._resources = state.resources

    def resource(self, new: Registration) -> tuple[str, Properties]:
        stored = self._resources.get(new.urn_in(self._resources))
        if stored is None:
            return super().resource(new)
        return stored["id"], dict(stored.get("outputs") or {})

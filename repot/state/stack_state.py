"""One stack's state, as Pulumi exports it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NotRequired, Self, TypedDict

from repot.config.lock import Record
from repot.model.data import DATA_KINDS, HELM_EXTENSION, HOLDS_OUTPUT, holds_key
from repot.model.properties import (
    Properties,
    is_within_component,
    map_secrets,
    reveal,
    secret,
    urn_name,
)

ROOT, STACK_REFERENCE = "pulumi:pulumi:Stack", "pulumi:pulumi:StackReference"
_KEY_FIELDS = {"salt": "encryptionsalt", "url": "secretsprovider", "encryptedkey": "encryptedkey"}
_SECRET_OUTPUTS = ("result", "privateKeyPem", "root_password", "s3AccessKey", "s3SecretKey")


class ResourceState(TypedDict):
    """One entry of a stack's state, in Pulumi's spelling. Keys that repot never uses are kept."""

    urn: str
    type: str
    custom: bool  # False for a component.
    id: NotRequired[str]
    inputs: NotRequired[Properties]
    outputs: NotRequired[Properties]
    parent: NotRequired[str]
    provider: NotRequired[str]  # Its URN and its ID, joined by `::`.
    dependencies: NotRequired[list[str]]
    propertyDependencies: NotRequired[dict[str, list[str]]]
    deletedWith: NotRequired[str]
    replaceWith: NotRequired[list[str]]
    protect: NotRequired[bool]
    retainOnDelete: NotRequired[bool]
    delete: NotRequired[bool]  # It has been replaced, and awaits deletion.
    pendingReplacement: NotRequired[bool]  # It has been deleted, and its successor is not made yet.
    taint: NotRequired[bool]  # The next update replaces it.
    replacementTrigger: NotRequired[Any]
    ignoreChanges: NotRequired[list[str]]
    additionalSecretOutputs: NotRequired[list[str]]
    created: NotRequired[str]


@dataclass(frozen=True)
class StackState:
    """One stack's state as it was read, with its secrets decrypted.

    `Backend.overwrite` edits it.
    """

    resources: Mapping[str, ResourceState] = field(default_factory=dict, repr=False)  # By URN.
    pending: tuple[str, ...] = ()  # The URNs of operations that a crash left unfinished.
    secrets_provider: str | None = None
    written_at: str = ""
    key: Mapping[str, str] = field(default_factory=dict)  # As a stack's file would name it.

    @classmethod
    def from_export(cls, deployment: Mapping[str, Any]) -> Self:
        def decoded(marked: Properties) -> Properties:
            return secret(map_secrets(json.loads(marked["plaintext"]), decoded))

        resources = map_secrets(deployment.get("resources") or [], decoded)
        pending = deployment.get("pending_operations") or ()
        provider = deployment.get("secrets_providers") or {}
        return cls(
            # What has been replaced, and awaits deletion, shares its successor's URN.
            {each["urn"]: each for each in resources if each.get("delete")}
            | {each["urn"]: each for each in resources if not each.get("delete")},
            tuple(operation["resource"]["urn"] for operation in pending),
            provider.get("state", {}).get("url") or provider.get("type"),
            deployment.get("manifest", {}).get("time", ""),
            {
                _KEY_FIELDS[name]: it
                for name, it in provider.get("state", {}).items()
                if name in _KEY_FIELDS
            },
        )

    @cached_property
    def outputs(self) -> Properties:
        roots = (each for each in self.resources.values() if each["type"] == ROOT)
        return next((dict(root.get("outputs") or {}) for root in roots), {})

    def outputs_of(self, urn: str) -> Properties:
        """Return a resource's outputs, which are empty if it is not in this state."""
        entry = self.resources.get(urn)
        return (entry.get("outputs") if entry else None) or {}

    @cached_property
    def record(self) -> Record | None:
        return Record.from_outputs(reveal(self.outputs))

    @property
    def status(self) -> str | None:
        return self.record.status if self.record else None

    @cached_property
    def managed(self) -> Mapping[str, ResourceState]:
        """What exists outside the state: no component, provider or stack reference."""
        return {
            urn: each
            for urn, each in self.resources.items()
            if each["custom"] and not each["type"].startswith("pulumi:")
        }

    @cached_property
    def data(self) -> dict[str, str]:
        """What each resource with data holds, whether or not it is protected just now."""
        found = {}
        for urn, each in self.managed.items():
            holds = self.outputs_of(each.get("parent", "")).get(HOLDS_OUTPUT, {})
            said = holds.get(holds_key(each["type"], urn_name(urn)))
            if (
                said
                or each["type"] in DATA_KINDS
                or (each.get("protect") and urn not in self.extension_releases)
            ):
                found[urn] = said or f"a {DATA_KINDS.get(each['type'], 'protected resource')}"
        return found

    @cached_property
    def generated_secrets(self) -> set[str]:
        """The passwords and keys that were drawn for this stack, in clear."""
        found = set()
        for outputs in (self.outputs, *(it.get("outputs", {}) for it in self.managed.values())):
            found |= {reveal(outputs.get(name)) or "" for name in _SECRET_OUTPUTS}
        return found - {""}

    @cached_property
    def extension_releases(self) -> list[str]:
        """The URNs of Helm extensions. They are protected from plain Pulumi, whatever they hold."""
        return [urn for urn in self.managed if is_within_component(urn, HELM_EXTENSION)]

    @property
    def exposed(self) -> list[str]:
        """The data that is not protected just now."""
        return [urn for urn in self.data if not self.resources[urn].get("protect")]

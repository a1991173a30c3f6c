"""A stack's state as the engine would have written it, had it made Nebari's resources."""

import json
from collections.abc import Callable, Collection
from typing import Any

from repot.config.lock import RECORD_OUTPUT
from repot.engine.declaration import Declaration, Registration
from repot.migrate.mapping import MappedStack, provider_id
from repot.migrate.releases import DEFAULT_TIMEOUT, RELEASE
from repot.migrate.sdk_classes import input_names, output_names
from repot.migrate.type_mapping import row_for
from repot.model.properties import (
    SECRET_MARK,
    UNKNOWN,
    Properties,
    is_secret,
    map_secrets,
    package_of,
    secret,
)
from repot.state.edits import completed
from repot.state.stack_state import ROOT, ResourceState

FIELD_MANAGER = "repot"


def checkpoint(stack: MappedStack, differing: Collection[str]) -> list[ResourceState]:
    """Return a stack's entries, in dependency order.

    `differing` has the URNs that are not as declared.
    """
    versions = {new.urn: old.schema_version for new, old in stack.matched}

    def seed(new: Registration) -> Properties:
        outputs = seeded_outputs(
            new.type,
            new.id,
            new.inputs,
            new.outputs,
            differs=new.urn in differing,
            schema_version=versions.get(new.urn),
        )
        return {"outputs": outputs}

    lacking = {new.urn for new in stack.lacking}
    return [encoded(each) for each in entries_of(stack.declaration, lacking, seed)]


def entries_of(
    declaration: Declaration, lacking: Collection[str], seed: Callable[[Registration], Properties]
) -> list[ResourceState]:
    """Return an entry for each resource but those in `lacking`.

    `seed` gives what the engine would have learnt of each.
    """
    root = declaration.root
    entries = {root.urn: _entry(root, lacking)}
    for new in declaration:
        if new.urn in lacking:
            continue
        entry = _entry(new, lacking)
        if new.is_provider:
            entry["inputs"]["version"] = entry["outputs"]["version"] = new.version
        elif new.custom:
            entry = completed(entry, seed(new))
            # An ignored input keeps its stored value, and a refresh does not find a secret one.
            for key in {*new.ignore_changes} & {*new.secret_outputs} & entry["outputs"].keys():
                entry["inputs"].setdefault(key, entry["outputs"][key])
            if not new.provider:
                default = _default_provider(new)
                entries.setdefault(default["urn"], default)
                entry["provider"] = f"{default['urn']}::{default['id']}"
        entries[new.urn] = entry
    return list(entries.values())


def with_status(resources: list[ResourceState], status: str) -> list[ResourceState]:
    """Return a checkpoint's resources, with this as the status in the stack's record."""

    def marked(root: ResourceState) -> ResourceState:
        record = root["outputs"][RECORD_OUTPUT] | {"status": status}
        return root | {"outputs": root["outputs"] | {RECORD_OUTPUT: record}}

    return [marked(each) if each["type"] == ROOT else each for each in resources]


def _entry(new: Registration, lacking: Collection[str]) -> ResourceState:
    def existing(urns: list[str]) -> list[str]:
        return [urn for urn in urns if urn not in lacking]

    optional = {
        "id": new.id,
        "parent": new.parent,
        "provider": new.provider,
        "protect": new.protect,
        "retainOnDelete": new.retain_on_delete,
        "dependencies": existing(new.dependencies),
        "propertyDependencies": {k: existing(on) for k, on in new.property_dependencies.items()},
        "ignoreChanges": new.ignore_changes,
        "additionalSecretOutputs": new.secret_outputs,
        "replacementTrigger": _known(new.replacement_trigger),
    }
    entry = ResourceState(
        urn=new.urn,
        type=new.type,
        custom=new.custom,
        inputs=_known(new.inputs),
        outputs=_known(new.outputs),
    )
    return completed(entry, {key: value for key, value in optional.items() if value})


def _default_provider(new: Registration) -> ResourceState:
    kind = f"pulumi:providers:{package_of(new.type)}"
    stack_and_project = "::".join(new.urn.split("::")[:2])
    urn = f"{stack_and_project}::{kind}::default_{new.version.replace('.', '_')}"
    settings = {"version": new.version}
    return ResourceState(
        urn=urn, type=kind, custom=True, id=provider_id(urn), inputs=settings, outputs=settings
    )


def seeded_outputs(
    type_: str,
    id_: str,
    inputs: Properties,
    known: Properties,
    *,
    differs: bool = False,
    schema_version: int | None = None,
    field_manager: str = FIELD_MANAGER,
) -> Properties:
    """Return what a provider needs in order to refresh a resource that it did not itself record."""
    inputs = _known(inputs)
    if type_ == RELEASE:
        return _release_outputs(inputs, differs)
    if type_.startswith("kubernetes:"):
        # A refresh trims the live object to the keys of `__inputs`, and diffs use the result.
        return dict(inputs | {"__inputs": inputs, "__fieldManager": field_manager})
    row, names = row_for(type_), output_names(type_)
    stored = {key: value for key, value in _known(known).items() if key in names}
    if row.translation:
        private = row.translation.private(inputs) if row.translation.private else {}
        if row.translation.refreshes_inputs:
            # With our inputs as the outputs, a refresh leaves exactly the live values in both.
            stored = {key: stored[key] for key in stored.keys() - input_names(type_)}
            stored |= {key: value for key, value in inputs.items() if key in names and value}
        return {**row.assumed, **stored, **private}
    # Without `id` a refresh finds nothing, and without the version the wrong upgraders run.
    hidden = {"id": id_}
    if version := row.schema_version if schema_version is None else schema_version:
        hidden["__meta"] = json.dumps({"schema_version": str(version)})
    return {**row.assumed, **stored, **hidden}


def _release_outputs(inputs: Properties, differs: bool) -> Properties:
    checked = {"timeout": DEFAULT_TIMEOUT} | inputs  # As the provider's Check spells them.
    checked.pop("compat", None)
    # A refresh copies the marks in `__inputs` to the live values, and stores the rest in clear.
    if differs and "values" in checked:
        checked["values"] = secret(checked["values"])
    # With no values of ours in the outputs, a refresh records exactly the live ones.
    outputs = {key: value for key, value in checked.items() if key != "values"}
    return outputs | {"__inputs": SECRET_MARK | {"value": checked}}


def _known(value: Any) -> Any:
    """Return a value without the parts that depend on a resource which is yet to be made."""
    if is_secret(value):
        inner = _known(value["value"])
        return None if inner is None else SECRET_MARK | {"value": inner}
    if isinstance(value, dict):
        known = {key: _known(item) for key, item in value.items()}
        return {key: item for key, item in known.items() if item is not None or value[key] is None}
    if isinstance(value, list):
        return [known for item in value if (known := _known(item)) is not None or item is None]
    return None if value == UNKNOWN else value


def encoded(value: Any) -> Any:
    """Spell secrets as `pulumi stack import` takes and encrypts them.

    Marks inside marks are kept.
    """
    return map_secrets(
        value, lambda marked: SECRET_MARK | {"plaintext": json.dumps(encoded(marked["value"]))}
    )


def decoded(value: Any) -> Any:
    """Read secrets from the spelling of an exported checkpoint."""
    return map_secrets(
        value, lambda marked: SECRET_MARK | {"value": decoded(json.loads(marked["plaintext"]))}
    )

"""The state files of OpenTofu and Terraform, read as JSON."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from repot.errors import RepotError
from repot.tfstate.envelope import Block, Envelope, Instance, read_envelope


@dataclass(frozen=True)
class LegacyResource:
    """One resource in Nebari's state."""

    type: str
    # Without `module.` and numeric indexes, which move between releases. A key is kept.
    address: str
    managed: bool  # False for what a data source read.
    schema_version: int
    attributes: dict[str, Any] = field(repr=False)
    full_address: str = ""  # As OpenTofu prints it.
    stage: str = ""
    index: int | None = None  # Its position, if it has a `count`.


@dataclass(frozen=True, kw_only=True)
class LegacyState:
    """The state of one of Nebari's stages."""

    stage: str  # Such as 02-infrastructure, or a plugin's.
    origin: str  # The file, object or Secret, for messages.
    revision: str  # Differs after any write.
    resources: list[LegacyResource]
    outputs: dict[str, Any] = field(repr=False)  # Bare values, by name.


def parse_state(stage: str, origin: str, content: bytes) -> LegacyState:
    """Parse a state. Refuse one in which an address does not stand for one finished resource."""
    envelope = read_envelope(origin, content)
    _require_settled(origin, envelope)
    state = _state(stage, origin, envelope)
    counts = Counter(each.full_address for each in state.resources)
    if repeated := [address for address, count in counts.items() if count > 1]:
        raise RepotError(
            f"{origin} has duplicate addresses, as after an edit or a merge. Restore the version "
            f"that Nebari last wrote.{_lines(repeated)}"
        )
    return state


def survey_state(stage: str, origin: str, content: bytes) -> LegacyState:
    """Read as much as possible of a state that will not be adopted, such as a plugin's."""
    try:
        return _state(stage, origin, read_envelope(origin, content))
    except RepotError:
        revision = hashlib.sha256(content).hexdigest()
        return LegacyState(stage=stage, origin=origin, revision=revision, resources=[], outputs={})


def _state(stage: str, origin: str, envelope: Envelope) -> LegacyState:
    return LegacyState(
        stage=stage,
        origin=origin,
        revision=f"{envelope.lineage}/{envelope.serial}",
        resources=[
            _resource(stage, block, each) for block, each in _entries(envelope) if not each.deposed
        ],
        outputs={name: output.value for name, output in envelope.outputs.items()},
    )


def _entries(envelope: Envelope) -> Iterator[tuple[Block, Instance]]:
    return ((block, instance) for block in envelope.resources for instance in block.instances)


def _resource(stage: str, block: Block, instance: Instance) -> LegacyResource:
    key = instance.index_key
    modules = re.sub(r"\[\d+\]|\bmodule\.", "", block.module)
    return LegacyResource(
        type=block.type,
        address=_dotted(modules, block.type, block.name, key if isinstance(key, str) else ""),
        managed=block.mode == "managed",
        schema_version=instance.schema_version,
        attributes=instance.attributes,
        full_address=_full_address(block, instance),
        stage=stage,
        index=key if isinstance(key, int) else None,
    )


def _full_address(block: Block, instance: Instance) -> str:
    key = instance.index_key
    index = "" if key is None else f"[{json.dumps(key, ensure_ascii=False)}]"
    mode = "data" if block.mode == "data" else ""
    return _dotted(block.module, mode, block.type, block.name) + index


def _require_settled(origin: str, envelope: Envelope) -> None:
    unsettled = [
        (_full_address(block, instance), "deposed" if instance.deposed else "tainted")
        for block, instance in _entries(envelope)
        if instance.deposed or instance.status
    ]
    if not unsettled:
        return
    remedies = {
        "tainted": (
            "Nebari's next deploy would destroy a tainted resource, with its data, and make it "
            "again. If it works, run `tofu untaint ADDRESS` in the stage's folder instead."
        ),
        "deposed": (
            "A deposed resource was replaced, and still waits to be deleted. Check that nothing "
            "needs it, and run `nebari deploy`, which deletes it."
        ),
    }
    kinds = dict.fromkeys(kind for _, kind in unsettled)
    raise RepotError(
        f"{origin} has entries that an unfinished deploy left:"
        + _lines(f"{address} is {kind}" for address, kind in unsettled)
        + "".join(f"\n{remedies[kind]}" for kind in kinds)
    )


def _dotted(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _lines(items: Iterable[str]) -> str:
    return "".join(f"\n  {item}" for item in items)

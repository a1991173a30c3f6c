"""Checks declared resources against their services' limits, and finds the key to change."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_origin

from repot.clouds.registry import broken_limits, load_cloud
from repot.commands.render import replay_offline
from repot.config import Config, Report
from repot.config.findings import Finding
from repot.config.keys import KeyPath, children, dotted, type_at
from repot.config.loader import locate
from repot.config.lock import lock_path
from repot.engine.declaration import Registration
from repot.errors import RepotError
from repot.model.limits import Limit
from repot.model.properties import label, leaves, mask, reveal
from repot.state.stack_state import ResourceState


def check_offline(path: Path, config: Config) -> Report:
    """Return what is wrong with the resources that a config declares."""
    # An adopted or running deployment's program may need its state, which only `plan` reads.
    is_doubtful = lock_path(path).exists()
    try:
        load_cloud(config.provider)
    except RepotError as error:
        unchecked = Finding((), f"What it declares was not checked. {error}")
        return Report([], locate(path, [unchecked]))
    try:
        stacks = replay_offline(path, config).values()
    except RepotError as error:
        found = [Finding(_key_named_in(str(error), config), str(error), warning=is_doubtful)]
    else:
        found = limit_findings(config, (each for stack in stacks for each in stack))
        said = [text for stack in stacks for text in stack.warnings]
        found += [Finding(_key_named_in(text, config), text, warning=True) for text in said]
    return Report(
        locate(path, (each for each in found if not each.warning)),
        locate(path, (each for each in found if each.warning)),
    )


def limit_findings(
    config: Config,
    declared: Iterable[Registration],
    stored: Mapping[str, ResourceState] | None = None,
) -> list[Finding]:
    """Return one finding for each key that makes a resource break a limit.

    A value that is in the `stored` resource has been accepted, whatever the limit says.
    """
    found: dict[KeyPath, Finding] = {}
    for resource in declared:
        broken = broken_limits(resource.type, resource.plain) if resource.custom else []
        if broken and stored and (was := stored.get(resource.urn_in(stored))):
            accepted = [it.value for it in broken_limits(resource.type, reveal(was["inputs"]))]
            broken = [it for it in broken if it.value not in accepted]
        for limit in broken:
            path = _cause(config, limit)
            is_public = isinstance(limit.value, str) and limit.value in leaves(
                mask(resource.inputs)
            )
            shown = f" ({limit.value[:80]})" if is_public else ""
            message = (
                f"gives {label(resource.urn)} its {limit.field}{shown}, which must {limit.rule}"
            )
            found.setdefault(path, Finding(path, message, warning=not limit.is_certain))
    return list(found.values())


def _cause(config: Config, limit: Limit) -> KeyPath:
    """Return the key that most likely made a value break its limit."""
    data = config.revealed()
    if isinstance(limit.value, int):
        return _largest(data, ())
    if not isinstance(limit.value, str):  # Too many entries.
        shared = {path: _shared(block, limit.value) for path, block in _blocks(data, ())}
        return max(shared, key=shared.__getitem__)
    parts = [(path, text) for path, text in _texts(type(config), data, ()) if text in limit.value]

    def blame(part: tuple[KeyPath, str]) -> tuple[bool, int, int]:
        path, text = part
        return limit.allows(limit.value.replace(text, "a")), len(text), -len(path)

    # A name may have been escaped on its way, and then it is nowhere in the config.
    return max(parts, key=blame)[0] if parts else ("project_name",)


def _largest(data: Any, path: KeyPath) -> KeyPath:
    """Return the deepest block that holds most of the text."""
    sizes = {key: len(json.dumps(child)) for key, child in children(data)}
    key = max(sizes, key=sizes.__getitem__, default=None)
    if key is None or (path and sizes[key] * 2 < sum(sizes.values())):
        return path
    return _largest(data[key], (*path, key))


def _blocks(data: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for key, child in children(data):
        if isinstance(child, dict | list):
            yield (*path, key), child
            yield from _blocks(child, (*path, key))


def _shared(block: Iterable[Any], entries: Iterable[Any]) -> int:
    return len({*map(str, block)} & {*map(str, entries)})


def _texts(model: type[Config], data: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Yield each text that the operator chose: the values, and the keys that are names."""
    has_names = get_origin(type_at(model, path)) is dict
    for key, child in children(data):
        if has_names:
            yield (*path, key), str(key)
        if isinstance(child, str) and child:
            yield (*path, key), child
        yield from _texts(model, child, (*path, key))


def _key_named_in(message: str, config: Config) -> KeyPath:
    """Return the key that a message of the program quotes. It quotes an override by its end."""
    quoted = re.search(r"`([^`]+)`", message)
    for path, block in _blocks(config.revealed(), ()) if quoted else ():
        for key, _ in children(block):
            whole, wanted = dotted((*path, key)), quoted and quoted[1]
            if whole == wanted or ("overrides" in path and whole.endswith(f".{wanted}")):
                return (*path, key)
    return ()

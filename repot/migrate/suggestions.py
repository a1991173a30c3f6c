"""The `patches` entries that would keep what an operator had changed in Nebari."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from repot.config.overlay import variable_for
from repot.engine.declaration import Registration
from repot.migrate.comparison import Keys, Setting
from repot.migrate.releases import RELEASE
from repot.model.properties import Properties, is_secret, label, leaves
from repot.tfstate.resources import LegacyResource

# Nothing marks a password that someone added by hand, so its name has to give it away.
_SECRET_NAME = re.compile(r"(?i)passw|secret(?!name|keyref)|token|credential|[a-z][_-]?key$")
_FREE_FORM = re.compile(r"overrides|envs|extra_config|extra_settings")
_SHORTEST_SECRET = 8


def overlay(
    stage: str, new: Registration, settings: Iterable[Setting], known: Collection[str]
) -> Properties:
    """Return the patch that gives a resource these settings.

    Where a value may be secret, the variable that can supply it stands in its place.
    """
    patch: Properties = {}
    for keys, value in (each for setting in settings for each in _as_inputs(new, setting)):
        hidden = _is_secret_at(new.inputs, keys) or (_is_secret_object(new) and keys[0] == "data")
        block = patch
        for key in keys[:-1]:
            block = block.setdefault(key, {})
        path = ("patches", stage, label(new.urn), *keys)
        block[keys[-1]] = _masked(value, path, keys[-1], hidden, known)
    return patch


def known_secrets(legacy: Iterable[LegacyResource], settings: Iterable[Any]) -> set[str]:
    """Return nebari's generated passwords, and the secret and free-form texts of these configs."""
    found = [old.attributes.get(name) for old in legacy for name in ("result", "private_key_pem")]
    found += [leaf for each in settings for leaf in _free_form(each)]
    return {text for text in found if isinstance(text, str) and len(text) >= _SHORTEST_SECRET}


def _free_form(settings: Any) -> Iterator[Any]:
    if isinstance(settings, list):
        settings = dict(enumerate(settings))
    for key, value in settings.items() if isinstance(settings, dict) else ():
        is_secret_key = _FREE_FORM.search(str(key)) or _SECRET_NAME.search(str(key))
        yield from leaves(value) if is_secret_key else _free_form(value)


def _as_inputs(new: Registration, setting: Setting) -> list[tuple[Keys, Any]]:
    """Translate a compared setting into inputs, since releases are compared in other terms."""
    keys, value = setting
    if new.type == RELEASE and keys == ("wait",):
        return [(("skipAwait",), not value)]
    if new.type == RELEASE and keys == ("chart",) and "repositoryOpts" in new.inputs:
        repository, _, name = value.rpartition("/")
        return [(keys, name), (("repositoryOpts", "repo"), repository)]
    return [setting]


def _is_secret_at(inputs: Any, keys: Keys) -> bool:
    """Return whether our own value there is secret, or its variable's name sounds so."""
    for key in keys:
        if isinstance(inputs, list):
            inputs = {str(position): item for position, item in enumerate(inputs)}
        if is_secret(inputs) or not isinstance(inputs, dict):
            break
        if key == "value" and _SECRET_NAME.search(str(inputs.get("name"))):
            return True
        inputs = inputs.get(key)
    return is_secret(inputs)


def _is_secret_object(new: Registration) -> bool:
    return new.type == "kubernetes:core/v1:Secret"


def _masked(value: Any, path: Keys, name: str, hidden: bool, known: Collection[str]) -> Any:
    if isinstance(value, list):
        items = enumerate(value)
        return [_masked(item, (*path, str(at)), name, hidden, known) for at, item in items]
    if isinstance(value, dict):
        # An environment variable goes by its own name.
        names = {key: str(value.get("name") if key == "value" else key) for key in value}
        return {
            key: _masked(item, (*path, str(key)), names[key], hidden, known)
            for key, item in value.items()
        }
    # A variable can supply only text, and a number or a switch gives nothing away.
    if not isinstance(value, str):
        return value
    is_suspect = hidden or _SECRET_NAME.search(name) or any(text in value for text in known)
    return f"${{{variable_for(path)}}}" if is_suspect else value

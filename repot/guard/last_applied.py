"""The configs that a stack may have been applied with, for a refusal to compare with."""

import base64
import copy
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml import YAML

from repot.config import Config
from repot.config.masking import is_free_form
from repot.model.properties import Properties, reveal
from repot.redaction import MASK
from repot.state.stack_state import StackState

_SIZES = ("shared_filesystem", "conda_store")


def config_copy(services: StackState) -> Properties | None:
    """Return the config that `services` keeps in a Secret, with its secrets."""
    for resource in services.managed.values():
        inputs = reveal(resource.get("inputs", {}))
        if inputs.get("metadata", {}).get("name") == "nebari-config-yaml":
            text = base64.b64decode(inputs["data"]["nebari-config.yaml"])
            return dict(YAML(typ="safe").load(text))
    return None


def former_configs(
    stage: str, config: Config, notes: Mapping[str, Properties], services: StackState
) -> Iterator[Properties]:
    """Yield the configs that a stack may have been applied with, the likeliest first.

    `notes` has the masked config that each stage last applied.
    """
    now, whole = config.revealed(), config_copy(services)
    if whole is not None:
        # The copy has the password in use, and the config's own has no effect by now.
        password = now["security"]["keycloak"]["initial_root_password"]
        whole["security"]["keycloak"]["initial_root_password"] = password
    # A stack that failed at its first deploy had the config of those before it.
    noted = [notes[stage]] if stage in notes else list(notes.values())
    found = [_unmasked(each, [whole, now]) for each in noted]
    if whole is not None:
        found.insert(1 if stage in notes and stage != "services" else 0, whole)
    yield from (each for index, each in enumerate(found) if each not in found[:index])


def suspected_configs(config: Config, services: StackState, sizes: bool) -> Iterator[Properties]:
    """Yield made-up configs.

    They have other values for the keys that can be a cause though no record differs.
    """
    now = config.revealed()
    if sizes:  # The volume was grown by hand.
        yield now | {"storage": now["storage"] | dict.fromkeys(_SIZES, "1Ei")}
    if config_copy(services) is None:  # Nothing else remembers a free-form value.
        yield _blurred(now, ())


def _unmasked(noted: Any, sources: list[Any]) -> Any:
    """Fill each masked secret from the first source that has it. One that none has stays masked."""
    if isinstance(noted, dict):
        blocks = [each for each in sources if isinstance(each, dict)]
        return {
            key: _unmasked(item, [each[key] for each in blocks if key in each])
            for key, item in noted.items()
        }
    if isinstance(noted, list):
        lists = [each for each in sources if isinstance(each, list)]
        return [
            _unmasked(item, [each[index] for each in lists if index < len(each)])
            for index, item in enumerate(noted)
        ]
    if isinstance(noted, str) and MASK in noted:
        return copy.deepcopy(next((each for each in sources if each not in (None, "")), noted))
    return noted


def _blurred(value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _blurred(item, (*path, key)) for key, item in value.items()}
    return MASK if value not in (None, "", []) and is_free_form(path) else value

"""Which parts of a resolved config are secret."""

import re
from collections.abc import Callable, Collection
from typing import Any

from pydantic import SecretStr

from repot.config.ingress import IngressOverrides
from repot.config.keys import KeyPath, is_within, leaves

MASK = "[secret]"

# Operators put credentials anywhere in these, and no type says where.
_FREE_FORM = (
    "argo_workflows.overrides",
    "conda_store.extra_config",
    "conda_store.extra_settings",
    "helm_extensions.*.overrides",
    "jhub_apps.overrides",
    "jupyterhub.overrides",
    "monitoring.overrides",
    "patches",
    "security.keycloak.overrides",
    "terraform_state.config",
    "tf_extensions.*.envs",
)
# Private Git repositories and conda channels are given as https://name:token@host.
_URL_SIGN_IN = re.compile(r"(https?://)([^/@\s]+)@")


def is_free_form(path: KeyPath) -> bool:
    if is_within(path, ("ingress", "terraform_overrides")) and len(path) > 2:
        return path[2] not in IngressOverrides.known_keys()
    key = ".".join("*" if isinstance(part, int) else part for part in path) + "."
    return any(key.startswith(f"{block}.") for block in _FREE_FORM)


def _convert(data: Any, leaf: Callable[[KeyPath, Any], Any], path: KeyPath = ()) -> Any:
    if isinstance(data, dict):
        return {key: _convert(value, leaf, (*path, key)) for key, value in data.items()}
    if isinstance(data, list):
        return [_convert(item, leaf, (*path, index)) for index, item in enumerate(data)]
    return leaf(path, data)


def reveal(data: Any) -> Any:
    return _convert(
        data, lambda _, value: value.get_secret_value() if isinstance(value, SecretStr) else value
    )


def mask(data: Any, supplied: Collection[KeyPath]) -> Any:
    def leaf(path: KeyPath, value: Any) -> Any:
        if value is None or value == "":
            return value
        given_as_secret = any(is_within(path, key) for key in supplied)
        if isinstance(value, SecretStr) or given_as_secret or is_free_form(path):
            return MASK
        return _URL_SIGN_IN.sub(rf"\1{MASK}@", value) if isinstance(value, str) else value

    return _convert(data, leaf)


def secret_texts(data: Any, supplied: Collection[KeyPath], apart_from: KeyPath) -> frozenset[str]:
    texts = set()
    for path, value in leaves(data):
        if path == apart_from:
            continue
        if isinstance(value, SecretStr):
            texts.add(value.get_secret_value())
        elif isinstance(value, str):
            if any(is_within(path, key) for key in supplied):
                texts.add(value)
            texts.update(sign_in.split(":", 1)[-1] for _, sign_in in _URL_SIGN_IN.findall(value))
    return frozenset(texts - {""})

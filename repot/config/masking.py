"""Which parts of a resolved config are secret."""

from collections.abc import Callable, Collection
from typing import Any

from pydantic import SecretStr

from repot.config.ingress import IngressOverrides
from repot.config.keys import KeyPath, is_within, leaves
from repot.redaction import MASK, credentials_in, mask_credentials

# Operators put credentials anywhere in these, and no type says where.
_FREE_FORM = (
    "argo_workflows.overrides",
    "conda_store.extra_config",
    "conda_store.extra_settings",
    "helm_extensions.*.overrides",
    "jhub_apps.overrides",
    "jupyterhub.overrides",
    "jupyterlab.default_settings",
    "monitoring.overrides",
    "patches",
    "security.keycloak.overrides",
    "terraform_state.config",
    "tf_extensions.*.envs",
)
# Each of these blocks within `profiles` holds environment variables.
_VARIABLES = ("environment", "env", "extra_env")
_TRAEFIK_ARGUMENTS = ("ingress", "terraform_overrides", "additional-arguments")


def is_secret_by_place(path: KeyPath) -> bool:
    """Return whether every value at this path is masked, whatever it holds."""
    return is_free_form(path) or is_variable(path) or is_within(path, _TRAEFIK_ARGUMENTS)


def is_variable(path: KeyPath) -> bool:
    """Return whether the path leads into the environment variables of a profile."""
    return path[:1] == ("profiles",) and any(key in _VARIABLES for key in path[3:-1])


def is_free_form(path: KeyPath) -> bool:
    if is_within(path, ("ingress", "terraform_overrides")) and len(path) > 2:
        return path[2] not in IngressOverrides.known_keys()
    key = ".".join("*" if isinstance(part, int) else part for part in path) + "."
    return any(key.startswith(f"{block}.") for block in _FREE_FORM)


def map_values(data: Any, leaf: Callable[[KeyPath, Any], Any], path: KeyPath = ()) -> Any:
    """Return the data with each single value replaced by what `leaf` makes of its path and it."""
    if isinstance(data, dict):
        return {key: map_values(value, leaf, (*path, key)) for key, value in data.items()}
    if isinstance(data, list):
        return [map_values(item, leaf, (*path, index)) for index, item in enumerate(data)]
    return leaf(path, data)


def reveal(data: Any) -> Any:
    return map_values(
        data, lambda _, value: value.get_secret_value() if isinstance(value, SecretStr) else value
    )


def mask(data: Any, supplied: Collection[KeyPath]) -> Any:
    def leaf(path: KeyPath, value: Any) -> Any:
        if value is None or value == "":
            return value
        given_as_secret = any(is_within(path, key) for key in supplied)
        if isinstance(value, SecretStr) or given_as_secret or is_secret_by_place(path):
            return MASK
        return mask_credentials(value) if isinstance(value, str) else value

    return map_values(data, leaf)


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
            texts.update(credentials_in(value))
    return frozenset(texts - {""})

"""Warns when a list in the config has replaced the default one, since it does not add to it."""

from collections.abc import Iterator
from typing import Any

from repot.config.keys import default_at
from repot.config.root import Config
from repot.deployment.deployment import Deployment
from repot.deployment.last_applied import last_applied_configs
from repot.model.values import value_at

_LISTS = ("environments", "profiles.jupyterlab", "profiles.dask_worker")


def replaced_defaults(deployment: Deployment) -> Iterator[str]:
    """Yield a sentence for each list that lacks defaults which the deployment had or would have."""
    now = deployment.resolved.masked()
    applied = last_applied_configs(deployment).get("services")
    if applied is None and deployment.backend.states["services"].managed:
        return
    for key in _LISTS:
        defaults = _names(default_at(Config, tuple(key.split("."))))
        before = _names(value_at(applied, key)) if applied else defaults
        own = _names(value_at(now, key))
        is_replaced = set(defaults) <= set(before) and not set(defaults) & set(own)
        if is_replaced:
            yield (
                f"`{key}` in the config replaces the defaults, which are {', '.join(defaults)}. "
                "To keep one, list it there too."
            )


def _names(items: Any) -> list[str]:
    return [it["display_name"] for it in items] if isinstance(items, list) else list(items or ())

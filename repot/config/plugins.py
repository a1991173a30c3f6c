"""Nebari plugins that repot leaves alone.

A plugin's stage, and so its state, has a name such as label-studio, and its block is label_studio.
"""

import re
from collections.abc import Collection
from typing import Any

from repot.model.nebari import NEBARI_STAGES

# The blocks of published ones.
NEBARI_PLUGIN_KEYS = ("label_studio", "mlflow", "self_registration")


def plugin_of(name: str) -> str:
    """Return the plugin's name within that of a stage or a block.

    A stage's may start with a number.
    """
    return re.sub(r"^\d+_", "", name.lower().replace("-", "_"))


def check_plugin_name(name: str, own_keys: Collection[str]) -> str:
    if name.lower().replace("-", "_") in own_keys:
        raise ValueError("is one of repot's own keys, which cannot be left unmanaged; remove it")
    if plugin_of(name) in map(plugin_of, NEBARI_STAGES):
        raise ValueError("is one of Nebari's own stages, and not a plugin's; remove it")
    return name


def plugin_blocks(data: dict[str, Any], own_keys: Collection[str]) -> dict[str, Any]:
    """Return the blocks that `unmanaged_plugins` names, in data that is yet to be checked."""
    listed = data.get("unmanaged_plugins")
    names = listed if isinstance(listed, list) else [listed]
    plugins = {plugin_of(name) for name in names if isinstance(name, str)}
    return {k: v for k, v in data.items() if k not in own_keys and plugin_of(k) in plugins}

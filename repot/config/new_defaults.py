"""The defaults that a new deployment has in place of Nebari's and those of repot 0.5.0.

The config model has the earlier ones, since an older deployment must keep them.
"""

from typing import Any

from repot.config.providers import PROVIDER_BLOCKS
from repot.config.root import Config

# By provider, the keys of its block.
NEW_DEFAULTS: dict[str, dict[str, Any]] = {
    # New subscriptions cannot have the Dv3 series.
    "azure": {
        "node_groups": {
            "general": {"instance": "Standard_D8s_v5", "min_nodes": 1, "max_nodes": 1},
            "user": {"instance": "Standard_D4s_v5", "min_nodes": 0, "max_nodes": 5},
            "worker": {"instance": "Standard_D4s_v5", "min_nodes": 0, "max_nodes": 5},
        },
        "grant_subnet_access": True,
    },
    # DigitalOcean's own default is billed, and cannot be switched off again.
    "do": {"ha": False},
    # GKE makes no cluster without a channel for a new customer.
    "gcp": {"release_channel": "REGULAR"},
}


def with_new_defaults(config: Config) -> Config:
    """Return the config with the new default for each of those keys that it leaves out."""
    name = PROVIDER_BLOCKS[config.provider]
    block, defaults = getattr(config, name), NEW_DEFAULTS.get(config.provider, {})
    missing = {key: value for key, value in defaults.items() if key not in block.model_fields_set}
    if not missing:
        return config
    parsed = type(block).model_validate(block.model_dump(exclude_unset=True) | missing)
    block = block.model_copy(update={key: getattr(parsed, key) for key in missing})
    return config.model_copy(update={name: block})

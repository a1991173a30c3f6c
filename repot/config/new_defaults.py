"""The defaults that a new deployment has in place of Nebari's and those of repot 0.5.0.

The config model has the earlier ones, since an older deployment must keep them.
"""

from repot.config.root import Config
from repot.model.clouds.registry import PROVIDERS


def with_new_defaults(config: Config) -> Config:
    """Return the config with the new default for each of those keys that it leaves out."""
    name, defaults = PROVIDERS[config.provider].block, PROVIDERS[config.provider].new_defaults
    block = getattr(config, name)
    missing = {key: value for key, value in defaults.items() if key not in block.model_fields_set}
    if not missing:
        return config
    parsed = type(block).model_validate(block.model_dump(exclude_unset=True) | missing)
    block = block.model_copy(update={key: getattr(parsed, key) for key in missing})
    return config.model_copy(update={name: block})

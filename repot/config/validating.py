"""The part of the Python API that needs nothing but the config, and so starts quickly."""

import os

from repot.config.loader import validate_config
from repot.config.problems import Report
from repot.model.nebari import CONFIG_NAME

DEFAULT_CONFIG = CONFIG_NAME
ConfigPath = str | os.PathLike[str]


def validate(config: ConfigPath = DEFAULT_CONFIG) -> Report:
    """Every error and warning. A bad config does not raise."""
    return validate_config(config)

"""How the Python API takes a config."""

import os

from repot.model.nebari import CONFIG_NAME

DEFAULT_CONFIG = CONFIG_NAME
ConfigPath = str | os.PathLike[str]

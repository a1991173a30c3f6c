"""A stand-in for the JupyterHub chart's module of this name, through which code reads values."""

import json
from pathlib import Path
from typing import Any

_VALUES = json.loads(Path("/usr/local/etc/jupyterhub/secret/values.json").read_bytes())


def get_config(key: str, default: Any = None) -> Any:
    found = _VALUES
    try:
        for part in key.split("."):
            found = found[part]
    except (KeyError, TypeError):
        return default
    return found

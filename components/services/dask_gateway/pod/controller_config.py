"""The file that the controller is started with, mounted as dask_gateway_config.py."""

# ruff: noqa: E402

import sys
import types
from pathlib import Path

# A ConfigMap has no folders, so this one is made a package by hand.
sys.modules["dask_gateway_pod"] = types.ModuleType("dask_gateway_pod")
sys.modules["dask_gateway_pod"].__path__ = [str(Path(__file__).parent)]

from dask_gateway_pod import traits

config = traits.read_settings()

c = get_config()  # noqa: F821
traits.assign(c, traits.controller_traits(config))

"""Runs a declared traitlets config file as its pod would, but without the server's libraries."""

import base64
import json
import os
import runpy
import sys
from collections import defaultdict
from pathlib import Path
from unittest import mock


class Section(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


class Config(defaultdict):
    __getattr__ = defaultdict.__getitem__


def settings_in(secret):
    return json.loads(base64.b64decode(secret.plain["data"]["config.json"]))


def run_config(folder, config_map, entry, settings, libraries):
    """The names that the file leaves. `libraries` maps modules to the names that matter in each."""
    for name, text in config_map.plain["data"].items():
        (folder / name).write_text(text)
    stand_ins = {module: mock.Mock(**names) for module, names in libraries.items()}
    config = Config(Section)
    with (
        mock.patch.dict(sys.modules, stand_ins),
        mock.patch.dict(os.environ, clear=True),
        mock.patch.object(Path, "read_text", return_value=json.dumps(settings)),
    ):
        return runpy.run_path(str(folder / entry), {"get_config": lambda: config})

"""`repot schema`."""

import json

from tests import plugin
from tests.cli.running import repot_in_a_process


def test_installed_plugins_block_is_in_the_schema(tmp_path):
    shown = repot_in_a_process("schema", PYTHONPATH=str(plugin.install(tmp_path)))

    assert {"datasette", "project_name"} <= json.loads(shown.stdout)["properties"].keys()

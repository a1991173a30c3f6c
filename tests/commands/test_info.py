"""`repot info`."""

import json

from tests import plugin
from tests.cli.running import repot_in_a_process


def test_installed_plugin_is_listed(tmp_path):
    shown = repot_in_a_process("info", "--json", PYTHONPATH=str(plugin.install(tmp_path)))

    plugins = json.loads(shown.stdout)["plugins"]
    assert [(it["key"], it["problem"]) for it in plugins] == [("datasette", None)]

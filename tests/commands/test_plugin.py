"""`repot plugin`."""

from tests import plugin
from tests.cli.running import repot_in_a_process


def test_list_names_the_installed_plugin(tmp_path):
    shown = repot_in_a_process("plugin", "list", PYTHONPATH=str(plugin.install(tmp_path)))

    assert (shown.returncode, "datasette" in shown.stdout) == (0, True)

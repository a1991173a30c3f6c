"""A copy of one of the programs in `examples/`, with a state store of its own."""

import json
import shutil

from tests.live.checkout import Folder
from tests.support import EXAMPLES


class Example(Folder):
    def __init__(self, place, name):
        (state := place / "state").mkdir()
        environment = {
            "PULUMI_BACKEND_URL": state.as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": "only for this test",
        }
        super().__init__(shutil.copytree(EXAMPLES / name, place / name), environment)

    def deploy(self, key, value):
        """The outputs, after an update that leaves nothing to do."""
        self.run("pulumi", "stack", "init", "dev")
        self.run("pulumi", "config", "set", key, value)
        self.run("pulumi", "up", "--yes")
        self.run("pulumi", "preview", "--expect-no-changes", "--diff")
        return json.loads(self.run("pulumi", "stack", "output", "--json", "--show-secrets").stdout)

    def destroy(self):
        refused = self.run("pulumi", "destroy", "--yes", status=None)
        assert "protect" in refused.stdout + refused.stderr
        self.run("pulumi", "state", "unprotect", "--all", "--yes")
        self.run("pulumi", "destroy", "--yes", "--skip-preview")

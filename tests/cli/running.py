"""What the tests of several commands share."""

import os
import subprocess
import sys

MARKERS = {
    "security.keycloak.initial_root_password": "marker-password",
    # The same text as root's password, which is not traced by its text.
    "jupyterlab.initial_repositories": [{"a": "https://a:marker-password@example.com/a.git"}],
    "jupyterhub.overrides.hub.config.token": "marker-override",
    "conda_store.extra_config": "key = 'marker-code'",
}


def repot_in_a_process(*arguments, **variables):
    command = [sys.executable, "-X", "importtime", "-m", "repot", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

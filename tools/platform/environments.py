"""Gives a sandbox's conda-store some environments, which exist only as its records."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from kubernetes import client, config

from tools.sandbox.runtime import programs
from tools.toolchain.programs import run

DASK = ("dask", "distributed", "dask-gateway")  # The gateway offers an environment that has these.


def database_url(namespace: str = "dev") -> str:
    """Return the address, with the password, of the database that conda-store now uses."""
    core = client.CoreV1Api(config.new_client_from_config(os.environ["SANDBOX_KUBECONFIG"]))
    stored = core.read_namespaced_secret("conda-store-secret", namespace).data["config.json"]
    settings = json.loads(base64.b64decode(stored))
    user, password, host = (
        quote(settings[f"postgres-{key}"], safe="") for key in ("username", "password", "service")
    )
    return f"postgresql://{user}:{password}@{host}/conda-store"


def add_environments(environments: Mapping[str, Sequence[str]]) -> None:
    """Record each `namespace/name` with its packages. A sandbox can take one such call."""
    script = Path(__file__).with_name("add_environments.py")
    run(programs.conda_store() / "python", script, database_url(), json.dumps(environments))

"""What is done inside the sandbox. Usage: inside FOLDER RELEASE PASSWORD"""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

import repot
from repot.model.values import merge_values
from tools.platform.environments import DASK, add_environments

USER = "ada"
CERTIFICATE = "certificate.pem"


def deploy(folder: Path, release: str, settings: Mapping[str, Any] | None = None) -> Path:
    """Deploy from this folder, and write the generated certificate there. Return the config."""
    config = YAML(typ="safe").load(Path(__file__).with_name("config.yaml"))
    path = folder / "nebari-config.yaml"
    folder.mkdir(exist_ok=True)
    YAML().dump(merge_values(config, {"nebari_version": f"{release}.1"}, settings or {}), path)
    subprocess.run(["repot", "deploy", "--yes"], cwd=folder, check=True)
    outputs = json.loads(subprocess.check_output(["repot", "outputs", "--json"], cwd=folder))
    (folder / CERTIFICATE).write_text(outputs["ingress"]["certificate"])
    return path


if __name__ == "__main__":
    deployed = deploy(Path(sys.argv[1]), sys.argv[2])
    repot.add_user(deployed, username=USER, password=sys.argv[3], groups=["admin"], temporary=False)
    add_environments({"nebari-git/dask": DASK})

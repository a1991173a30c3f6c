"""Keeps what this version stores for a user. Run it in an empty sandbox, before a release."""

import os
import tarfile
import tempfile
from pathlib import Path

from repot.version import VERSION
from tests.live.checkout import Checkout
from tests.support import ROOT

FOLDER = ROOT / "tests/recordings/stored"
ENVIRONMENT = {"PULUMI_CONFIG_PASSPHRASE": "only for this recording"}
KEPT = ("*.yaml", "*.lock", "*.state/.pulumi/meta.yaml", "*.state/.pulumi/stacks/*/*.json")


def record():
    with tempfile.TemporaryDirectory() as folder:
        Checkout(Path(folder), environment=ENVIRONMENT).json("deploy", "--yes")
        FOLDER.mkdir(exist_ok=True)
        name = f"{VERSION}-{os.environ['SANDBOX_RELEASE']}.tar.xz"
        with tarfile.open(FOLDER / name, "x:xz") as archive:
            for path in (each for pattern in KEPT for each in sorted(Path(folder).glob(pattern))):
                archive.add(path, path.relative_to(folder))


if __name__ == "__main__":
    record()

"""Runs real servers on declared objects, in a network that has only loopback.

A scenario is a function of a folder and some data. It returns what it saw, for tests to judge.
"""

import base64
import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tools.sandbox.isolation import OFFLINE, isolated
from tools.toolchain.programs import run

HOST = "nebari.example.com"


def observed(scenario, folder, **given):
    """Return a scenario's result. Every process that it starts ends with it."""
    (folder / "given.json").write_text(json.dumps(given))
    command = isolated(
        sys.executable, "-m", __name__, scenario.__module__, scenario.__name__, folder
    )
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(Path.home()), **OFFLINE}
    environment |= {
        key: text for key, text in os.environ.items() if key.endswith(("REPOT_CACHE", "CACHE_HOME"))
    }
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return json.loads((folder / "seen.json").read_text())


def resolve_to_loopback(folder, *names):
    (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(names)}\n")
    run("mount", "--bind", folder / "hosts", "/etc/hosts")


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def texts_of(stored):
    """Return the files of a ConfigMap or a Secret."""
    if stored["kind"] == "ConfigMap":
        return stored["data"]
    return {key: base64.b64decode(text).decode() for key, text in stored["data"].items()}


def write_files(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    module, function, folder = *sys.argv[1:3], Path(sys.argv[3])
    given = json.loads((folder / "given.json").read_text())
    seen = getattr(import_module(module), function)(folder, **given)
    (folder / "seen.json").write_text(json.dumps(seen))

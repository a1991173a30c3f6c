"""A sandbox is cut off from its caller, and leaves nothing however it ends."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tools.sandbox import sandbox

pytestmark = [pytest.mark.live, pytest.mark.full]

CLONE = Path(__file__).parents[2]
LAUNCHER = [sys.executable, "-m", "tools.sandbox"]


def members(namespace):
    """The processes in a PID namespace."""
    found = []
    for process in psutil.process_iter():
        try:
            inside = Path(f"/proc/{process.pid}/ns/pid").readlink().name == namespace
            if inside and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.name())
        except (OSError, psutil.Error):
            continue
    return found


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return condition()


@pytest.mark.parametrize(("ending", "status"), [(None, 7), (signal.SIGKILL, -9)])
def test_nothing_outlasts_the_launcher(ending, status):
    script = 'setsid sleep 600 & echo "$(readlink /proc/self/ns/pid) $HOME"; read line; exit 7'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*LAUNCHER, "--", "sh", "-c", script], cwd=CLONE, **pipes) as launcher:
        namespace, home = launcher.stdout.readline().split()
        assert eventually(lambda: {"etcd", "java", "sleep"} <= set(members(namespace)))
        if ending:
            launcher.send_signal(ending)
        else:
            launcher.stdin.close()

        assert launcher.wait() == status
        assert eventually(lambda: not members(namespace) and not Path(home).parent.exists())


def test_a_kept_sandbox_can_be_entered_until_a_signal(tmp_path):
    enter = tmp_path / "enter"
    with subprocess.Popen([*LAUNCHER, "--keep", tmp_path], cwd=CLONE) as launcher:
        try:
            assert eventually(enter.exists, 300)
            namespace = subprocess.check_output([enter, "readlink", "/proc/self/ns/pid"], text=True)
            assert "etcd" in members(namespace.strip())
        finally:
            launcher.terminate()

    assert members(namespace.strip()) == []
    assert not enter.is_symlink()


def test_a_command_has_only_loopback_and_none_of_the_callers_settings(tmp_path):
    names = ("AWS_PROFILE", "PULUMI_ACCESS_TOKEN", "NEBARI_SECRET__x", "KUBECONFIG", "http_proxy")
    caller = {**os.environ, **dict.fromkeys(names, "leaked"), "HARMLESS": "kept"}
    report = (
        "import json, os, socket;"
        "print(json.dumps([dict(os.environ), os.getcwd(), socket.if_nameindex()]))"
    )
    with sandbox() as box:
        output = subprocess.check_output(
            box.command("python", "-c", report), env=caller, cwd=tmp_path
        )

    environment, directory, interfaces = json.loads(output)
    assert "leaked" not in environment.values()
    assert environment["HARMLESS"] == "kept"
    assert environment["AWS_EC2_METADATA_DISABLED"] == "true"
    assert environment["HOME"] != caller["HOME"]
    assert directory == str(tmp_path)
    own = {name for _, name in interfaces}
    assert "lo" in own
    assert not any(name.startswith(("en", "eth", "wl")) for name in own)

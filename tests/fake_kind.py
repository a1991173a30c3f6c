"""Stand-ins for `kind` and `docker`, which keep their clusters as files in a folder."""

import os
import subprocess

import yaml

KEY = "marker-client-key"
_PROLOGUE = """#!/bin/sh
home=${0%/*}
printf '%s\\0' "${0##*/}" "$@" >> "$home/calls"
printf '\\n\\0' >> "$home/calls"
if [ -e "$home/down" ]; then echo "Cannot connect to the Docker daemon" >&2; exit 1; fi
"""
_KIND = """name=${3#--name=}
case "$1 $2" in
"create cluster")
    if [ -e "$home/cluster" ]; then echo "node(s) already exist for a cluster" >&2; exit 1; fi
    echo "Creating cluster"
    printf '%s\\n' "$name" > "$home/cluster" ;;
"get clusters") if [ -e "$home/cluster" ]; then /bin/cat "$home/cluster"; fi ;;
"get kubeconfig") [ "$(/bin/cat "$home/cluster")" = "$name" ] && /bin/cat "$home/kubeconfig" ;;
"delete cluster") /bin/rm -f "$home/cluster" ;;
*) exit 2 ;;
esac
"""
_DOCKER = """case "$1 $2" in
"info --format")
    if [ -e "$home/resources" ]; then /bin/cat "$home/resources"
    else echo x86_64 8 34359738368; fi ;;
"network inspect") echo "fc00:f853:ccd:e793::/64 172.18.0.0/16 " ;;
*) exit 2 ;;
esac
"""


def kubeconfig(authority="Zmlyc3Q="):
    name = "kind-test-cluster"
    cluster = {"certificate-authority-data": authority, "server": "https://127.0.0.1:40123"}
    settings = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "users": [{"name": name, "user": {"client-key-data": KEY}}],
    }
    return yaml.safe_dump(settings)


class Machine:
    """Put `folder` alone on the path."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, text in (("kind", _KIND), ("docker", _DOCKER)):
            (folder / name).write_text(_PROLOGUE + text)
            (folder / name).chmod(0o700)
        (folder / "kubeconfig").write_text(kubeconfig())

    @property
    def cluster(self):
        path = self.folder / "cluster"
        return path.read_text().removesuffix("\n") if path.exists() else None

    @property
    def calls(self):
        lines = (self.folder / "calls").read_text().split("\0\n\0")
        return [line.split("\0") for line in lines if line]

    def run(self, inputs, verb):
        """One of a Command's scripts, as its provider runs it."""
        return subprocess.run(
            ["/bin/sh", "-c", inputs[verb]],
            env=os.environ | inputs["environment"],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )

"""mypy, with the clouds' SDKs read. `make test` skips them, for speed."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.full

WHOLE = ("ediri_vultr", "pulumi_digitalocean")
# Only the subpackages that we use are read. By package, the name that we import it as.
IN_PART = {
    "pulumi_aws": "aws",
    "pulumi_kubernetes": "k8s",
    "pulumi_azure_native": "azure_native",
    "pulumi_gcp": "gcp",
    "pulumi_ovh": "ovh",
}
# These are the types of Kubernetes' nested fields, which know only Python's spelling. We use
# Kubernetes' own, and mypy runs out of memory as it tries them on a deep dictionary.
# tests/stacks/test_kubernetes_fields.py checks those fields.
UNREAD = ["pulumi_kubernetes.*._inputs"]
WRONG = """\
import ediri_vultr
import pulumi_aws
import pulumi_digitalocean
import pulumi_gcp
import pulumi_kubernetes
from pulumi_azure_native import containerservice
from pulumi_command import local
from pulumi_ovh import cloudproject

ediri_vultr.ObjectStorageArgs(cluster_id="one", tier_id=1)  # wrong
pulumi_digitalocean.KubernetesNodePoolArgs(cluster_id="a", size="b", max_nodes="five")  # wrong
pulumi_aws.efs.FileSystemArgs(encrypted="yes")  # wrong
pulumi_kubernetes.core.v1.Secret("a", string_data={"b": 1})  # wrong
pulumi_gcp.container.NodePoolArgs(cluster="a", initial_node_count="one")  # wrong
containerservice.AgentPoolArgs(resource_group_name="a", resource_name="b", most=5)  # wrong
local.CommandArgs(environment=["a"])  # wrong
cloudproject.KubeNodePoolArgs(flavor_name=5, kube_id="b", service_name="c")  # wrong
"""


def used_parts():
    files = (path for folder in ("components", "stacks") for path in (ROOT / folder).rglob("*.py"))
    source = "\n".join(path.read_text() for path in files)
    for package, alias in IN_PART.items():
        imported = re.findall(rf"from {package} import ([\w, ]+)", source)
        parts = {name.split()[0] for line in imported for name in line.split(",")}
        parts |= set(
            re.findall(rf"\b(?:{package}|{alias})\.([a-z0-9]+(?:\.v\d\w*)?)\.[A-Z]", source)
        )
        if package == "pulumi_kubernetes":  # Its types are in a version's package, in a group's.
            parts = {part for part in parts if "." in part} | {"meta.v1"}
            yield from (f"{package}.{part.partition('.')[0]}" for part in parts)
        yield from (package, *(f"{package}.{part}.*" for part in sorted({"provider", *parts})))


def test_our_arguments_fit_the_sdks_and_wrong_ones_do_not(tmp_path):
    settings = (ROOT / "pyproject.toml").read_text()
    for package in WHOLE:
        settings = settings.replace(f'    "{package}.*",\n', "")
    for modules, how in ((sorted(set(used_parts())), "normal"), (UNREAD, "skip")):
        settings += f'\n[[tool.mypy.overrides]]\nmodule = {modules}\nfollow_imports = "{how}"\n'
    (tmp_path / "pyproject.toml").write_text(settings)
    (tmp_path / "wrong.py").write_text(WRONG)
    options = ["--config-file", tmp_path / "pyproject.toml", "--cache-dir", ".mypy_cache/sdks"]

    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "-p", "repot", "-m", "wrong"],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    errors = [line[:400] for line in done.stdout.splitlines() if ": error: " in line]
    assert not [line for line in errors if "wrong.py:" not in line], done.stdout
    assert done.returncode == 1, f"mypy did not finish.\n{done.stderr}"
    marked = {n for n, line in enumerate(WRONG.splitlines(), 1) if line.endswith("# wrong")}
    assert {int(line.split(":")[1]) for line in errors} == marked, done.stderr

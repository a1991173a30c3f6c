"""A default that has changed reaches a new deployment, and none that is running."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import repot
from repot.config import load_config
from repot.config.lock import Identity, Record, resolve
from repot.model.replacements import replacing_fields
from repot.model.values import value_at
from tests.support import REMOVED, ROOT, example

RELEASED = "ebb99a1"
SUBNET = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/a"
LEFT_OUT = {
    "aws": {},
    "azure": {
        "azure.node_groups": REMOVED,
        "azure.vnet_subnet_id": SUBNET,
        "azure.network_profile.network_plugin": "azure",
    },
    "do": {"digital_ocean.node_groups": REMOVED},
    "gcp": {},
    "local": {},
    "ovh": {"ovh.node_groups": REMOVED},
}
# What no running deployment may find changed, even where the provider would do it in place.
KEPT = (
    *("name", "metadata.name", "registryName", "resourceName", "agentPoolName", "nodeGroupName"),
    *("vmSize", "agentPoolProfiles", "instanceTypes", "releaseChannel", "maintenancePolicy"),
    *("networkProfile", "networkPolicy", "ha", "version", "kubernetesVersion", "minMasterVersion"),
)


@pytest.mark.parametrize(
    ("provider", "key", "new", "old"),
    [
        ("azure", "azure.node_groups.user.instance", "Standard_D4s_v5", "Standard_D4_v3"),
        ("do", "digital_ocean.ha", False, None),
        ("gcp", "google_cloud_platform.release_channel", "REGULAR", "UNSPECIFIED"),
    ],
)
def test_default_depends_on_when_the_deployment_was_made(write_config, provider, key, new, old):
    config = load_config(write_config(provider, LEFT_OUT[provider]))
    released = Record(identity=Identity.of(config))

    assert value_at(resolve(config, None).revealed(), key) == new
    assert value_at(resolve(config, released).revealed(), key) == old


def test_init_writes_the_new_defaults_and_no_version(tmp_path):
    def written(provider):
        arguments = {"project_name": "demo", "provider": provider, "dry_run": True}
        project = {"cloud_project": "example-project"} if provider == "gcp" else {}
        return repot.init(tmp_path / "config.yaml", **arguments, **project).text

    assert "release_channel: REGULAR" in written("gcp")
    assert "_v3" not in written("azure")
    for text in (written("aws"), *(it.read_text() for it in ROOT.glob("examples/*.yaml"))):
        assert "kubernetes_version" not in text


@pytest.fixture(scope="module")
def released_code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


@pytest.mark.full
@pytest.mark.parametrize("mode", ["lock", "no-lock"])
@pytest.mark.parametrize("provider", LEFT_OUT)
def test_state_of_the_release_gets_no_replacement_and_no_rename(
    write_config, released_code, tmp_path, provider, mode
):
    changes = {"nebari_version": "2026.3.1", **LEFT_OUT[provider]}
    if mode == "lock":
        blocks = {name: it for name, it in example(provider).items() if isinstance(it, dict)}
        changes |= {
            f"{it}.kubernetes_version": REMOVED
            for it in blocks
            if "kubernetes_version" in blocks[it]
        }
    path, earlier = write_config(provider, changes), tmp_path / "earlier.json"
    earlier.write_text("{}")

    def declared(code):
        command = [
            sys.executable,
            Path(__file__).with_name("declare_cluster.py"),
            path,
            earlier,
            mode,
        ]
        environment = os.environ | {"PYTHONPATH": str(code)}
        earlier.write_bytes(subprocess.check_output(command, env=environment))
        return json.loads(earlier.read_text())

    was, now = declared(released_code), declared(ROOT)

    assert was["outputs"]["cluster"]["record"]["repot"] == "0.5.0"
    assert was["resources"].keys() <= now["resources"].keys()
    for urn, (type_, old, trigger) in was["resources"].items():
        _, new, new_trigger = now["resources"][urn]
        assert trigger == new_trigger, urn
        if not type_.startswith(("kubernetes:", "pulumi:")):
            assert not replacing_fields(type_, old, new), urn
        kept = [key for key in KEPT if not (key == "version" and type_.endswith(":Release"))]
        assert [value_at(old, key) for key in kept] == [value_at(new, key) for key in kept], urn

"""A config goes back to Nebari with nothing changed but what Nebari would reject."""

import json
import textwrap

import pytest

from repot.config import ConfigError
from repot.config.nebari_export import for_nebari, only_repot_accepts
from tests.support import edited

AWS = "amazon_web_services"
GROUP = f"{AWS}.node_groups.user"

# The lines that start with a minus sign are to go.
MARKED = textwrap.dedent("""\
    -managed_by: repot  # Since May.
     # The lab's hub, café included.
     project_name:   "demo"
     nebari_version: 2024.7.1
     domain:
    -namespace:
     admins: &admins [a]
    -unmanaged_plugins:
    -- admins

     # Where it runs.
     amazon_web_services:
    -  cluster_admins: *admins
       region: us-west-2  # Oregon.
       node_groups:
         general: &group
           instance: m5.large
    -      spot: false
    -      taints: []
         user: *group
    -patches:
    -  ingress:
    -    # Ours.
    -    ConfigMap/a:
    -      data:
    -        script: |
    -          run
    -          # Part of the script.

       # Not part of it.
     jupyterhub: {overrides: {state: null}}
    -state: {url: "s3://a",
    -  secrets_provider: passphrase}
    """).splitlines()


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_lines_of_rejected_keys_go(write, start, ending):
    path = write((start + ending.join(line[1:] for line in MARKED)).encode())

    kept = "".join(line[1:] + ending for line in MARKED if not line.startswith("-"))
    assert for_nebari(path) == start + kept


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{AWS}: {{cluster_admins: [a, b], region: r}}", f"{AWS}: {{region: r}}"),
        (f'{AWS}: {{"region": r, "cluster_admins": []}} # c', f'{AWS}: {{"region": r}} # c'),
        ("storage: {type: null}", "storage: {}"),
        ("storage:\n  type:\ndomain: a", "storage:\n  {}\ndomain: a"),
        (
            "profiles:\n  jupyterlab:\n  - access:\n    display_name: a",
            "profiles:\n  jupyterlab:\n  -\n    display_name: a",
        ),
    ],
)
def test_key_that_shares_its_line_or_is_alone_in_its_block_goes_too(write, text, left):
    assert for_nebari(write(text)) == write(left).read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"nebari_version: 2025.10.1\nstate: &s {}\ntheme: *s", "line 2: state: .* anchor"),
        (b"nebari_version: 2025.10.1\n<<: &s {state: {}}\nplugin: *s", "state: .* anchor"),
        ("nebari_version: 2025.10.1".encode("utf-16"), "not UTF-8"),
        (b"nebari_version: [", "not valid YAML"),
        (b"project_name: demo", "nebari_version: is not a version"),
    ],
)
def test_file_that_cannot_be_cut_safely_is_refused(write, content, cause):
    with pytest.raises(ConfigError, match=cause):
        for_nebari(write(content))


@pytest.mark.parametrize(
    ("key", "value", "rejects", "accepts"),
    [
        (f"{GROUP}.spot", True, "2025.6.1", "2025.10.1"),
        (f"{GROUP}.launch_template", {"ami_id": "ami-1"}, "2024.11.1", "2024.9.1"),
        (f"{GROUP}.launch_template", {}, "2024.7.1", "2024.9.1"),
        (f"{GROUP}.taints", ["a=b:NoSchedule"], "2025.3.1", "2025.4.1"),
        (f"{GROUP}.taints", ["a.io/b:NoSchedule"], "2025.4.2", "2025.6.1"),
        (f"{GROUP}.max_nodes", None, "2025.3.1", "2025.4.1"),
        (f"{GROUP}.instance", ["m5.large", "m6.large"], "2026.3.1", None),
        (f"{AWS}.kubernetes_version", 1.31, "2026.3.1", None),
        ("storage.type", "nfs", "2024.7.1", "2024.9.1"),
        ("storage.type", "efs", None, "2024.7.1"),
        ("conda_store.worker", {"resources": {"cpu_limit": 1}}, "2025.6.1", "2025.10.1"),
        ("security.keycloak.themes", {"enabled": False}, None, "2024.7.1"),
        ("security.keycloak.themes", {"enabled": True, "repository": "r"}, "2025.10.1", None),
    ],
)
def test_value_that_the_release_rejects_is_named(write, key, value, rejects, accepts):
    group = {"instance": "m5.large", "max_nodes": 1}
    cloud = {"kubernetes_version": "1.31", "cluster_admins": [1], "node_groups": {"user": group}}

    def rejected(version):
        data = edited({"nebari_version": version, AWS: cloud}, {key: value})
        return only_repot_accepts(write(json.dumps(data), None))

    if rejects:
        (named,) = rejected(rejects)
        assert named.startswith(key)
    if accepts:
        assert rejected(accepts) == []


@pytest.mark.parametrize(
    ("block", "key", "value", "version"),
    [
        ("azure", "node_groups.user.spot", True, "2026.3.1"),
        ("azure", "existing_resource_group", True, "2026.3.1"),
        ("azure", "azure_policy_enabled", True, "2024.12.1"),
        ("google_cloud_platform", "node_groups.user.spot", True, "2026.3.1"),
        ("google_cloud_platform", "node_groups.user.availability_zones", ["a"], "2026.3.1"),
        ("google_cloud_platform", "node_groups.user.taints", ["a=b:NoSchedule"], "2025.3.1"),
        ("digital_ocean", "node_groups.user.taints", ["a=b:NoSchedule"], "2024.11.1"),
        ("digital_ocean", "node_groups.user.min_nodes", 0, "2024.11.1"),
    ],
)
def test_key_that_only_repot_has_on_another_cloud_is_named(write, block, key, value, version):
    group = {"instance": "large", "min_nodes": 1, "max_nodes": 1}
    cloud = {"kubernetes_version": "1.31", "node_groups": {"user": group}}
    cloud |= {"storage_account_postfix": "abcd"} if block == "azure" else {}
    data = {"nebari_version": version, block: cloud}

    assert only_repot_accepts(write(json.dumps(data), None)) == []
    changed = edited(data, {f"{block}.{key}": value})
    assert only_repot_accepts(write(json.dumps(changed), None)) == [f"{block}.{key}"]


def test_outside_buckets_are_not_dropped_for_nebari(write):
    path = write(
        json.dumps({"nebari_version": "2025.10.1", "object_storage": {"type": "vultr"}}), None
    )

    assert only_repot_accepts(path) == ["object_storage"]

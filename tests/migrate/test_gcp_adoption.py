"""An adopted deployment on Google Cloud declares what Nebari made."""

import pytest

from repot.config import load_config
from repot.config.lock import Adoption, Identity, Lock
from repot.engine.fork_server import preload
from repot.errors import RepotError
from repot.migrate.comparison import differences
from repot.migrate.matching import LegacyAnswers
from repot.migrate.per_cloud import cloud_quirks, looked_up_values, shifted
from repot.model.clouds.gcp import BLOCK, POOL
from tests import recorded
from tests.migrate.project import Project, block, blocks, replay_in_forks
from tests.migrate.states import read_states, state
from tests.replaying import replay_stages
from tests.support import REMOVED

DEFAULTS, REDEPLOYED = "gcp-2025.10.1-defaults", "gcp-2025.10.1-redeployed"
OLDEST = "gcp-2024.7.1-defaults"
GROUPS = f"{BLOCK}.node_groups"


@pytest.fixture(autouse=True)
def quick_replay(monkeypatch):
    preload(
        f"pulumi_gcp.{service}"
        for service in ("artifactregistry", "container", "projects", "serviceaccount")
    )
    replay_in_forks(monkeypatch)


def pools_of(report):
    return {
        each.address.rpartition(".")[2]: each.urn.rpartition("::")[2]
        for each in report.adopted
        if "node_pool" in each.address
    }


@pytest.mark.parametrize("name", [DEFAULTS, pytest.param(REDEPLOYED, marks=pytest.mark.full)])
def test_pools_are_matched_by_name_and_a_new_minimum_at_creation_is_no_change(tmp_path, name):
    project = Project(tmp_path, name)
    with project.state(2) as document:
        (pools,) = blocks(document, "google_container_node_pool")
        first, second, _ = pools["instances"]
        first["index_key"], second["index_key"] = 1, 0
        second["attributes"] |= {"initial_node_count": 3, "node_count": 4}

    report = project.run()

    assert (report.unknown, report.held, list(report.steps)) == ((), (), [])
    assert pools_of(report) == {
        "main[0]": "cluster-user",
        "main[1]": "cluster-general",
        "main[2]": "cluster-worker",
    }


@pytest.mark.full
def test_the_oldest_release_keeps_its_registry_and_gets_no_taints(tmp_path):
    report = Project(tmp_path, OLDEST).run()

    assert (report.unknown, report.held, list(report.steps)) == ((), (), [])
    assert any("container_registry" in each.address for each in report.skipped)


@pytest.mark.full
def test_a_2026_cluster_keeps_the_patch_that_its_minor_version_led_to(tmp_path):
    project = Project(tmp_path, DEFAULTS, stages=[2])
    project.edit({f"{BLOCK}.kubernetes_version": "1.31", "nebari_version": "2026.3.1"})

    assert not project.run().steps


@pytest.mark.full
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({f"{BLOCK}.networking_mode": "VPC_NATIVE"}, "must be ROUTES: Nebari made the cluster so"),
        ({f"{BLOCK}.project": "another"}, "example-project"),
        ({f"{BLOCK}.availability_zones": ["us-central1-b"]}, "nodeLocations"),
        ({f"{GROUPS}.user.preemptible": True}, "nodeConfig.preemptible"),
    ],
)
def test_a_config_that_disagrees_with_what_runs_is_refused(tmp_path, changes, message):
    project = Project(tmp_path, DEFAULTS, stages=[2])
    project.edit(changes)

    with pytest.raises(RepotError, match=message):
        project.run()


@pytest.mark.parametrize(
    ("changes", "messages"),
    [
        ({f"{GROUPS}.user.max_nodes": 9, f"{GROUPS}.user.instance": "n2-standard-8"}, []),
        ({f"{GROUPS}.user.min_nodes": 1}, ["user.min_nodes` has changed"]),
        ({f"{GROUPS}.user.preemptible": True}, ["user.preemptible` has changed"]),
        ({f"{BLOCK}.network": "lab"}, ["would replace the cluster"]),
    ],
)
def test_the_way_back_names_what_nebari_would_destroy(tmp_path, changes, messages):
    project = Project(tmp_path, DEFAULTS)
    project.edit(changes)
    legacy = read_states([recorded.files(DEFAULTS)["02-infrastructure.tfstate"]])

    found = shifted(load_config(project.config), legacy)

    assert len(found) == len(messages)
    assert all(part in sentence for part, sentence in zip(messages, found, strict=True))


def test_the_way_back_names_a_pool_that_has_moved_down_the_list(tmp_path):
    project = Project(tmp_path, DEFAULTS)
    nodes = {"instance": "e2-standard-4"}
    project.edit({f"{GROUPS}.worker": REMOVED, f"{GROUPS}.vast": nodes})
    project.edit({f"{GROUPS}.worker": nodes})
    legacy = read_states([recorded.files(DEFAULTS)["02-infrastructure.tfstate"]])

    (sentence,) = shifted(load_config(project.config), legacy)

    assert "destroy the node pool worker" in sentence
    assert "number 3" in sentence


def installer_state():
    """Written from Nebari's template and the provider's defaults, not recorded."""
    name, driver = "nvidia-driver-installer", "/home/kubernetes/bin/nvidia"
    on_node = {
        "dev": "/dev",
        "vulkan-icd-mount": f"{driver}/vulkan/icd.d",
        "nvidia-install-dir-host": driver,
        "root-mount": "/",
        "cos-tools": "/var/lib/cos-tools",
    }
    inside = {
        "nvidia-install-dir-host": "/usr/local/nvidia",
        "vulkan-icd-mount": "/etc/vulkan/icd.d",
        "dev": "/dev",
        "root-mount": "/root",
        "cos-tools": "/build/cos-tools",
    }
    variables = {
        "NVIDIA_INSTALL_DIR_HOST": driver,
        "NVIDIA_INSTALL_DIR_CONTAINER": "/usr/local/nvidia",
        "VULKAN_ICD_DIR_HOST": f"{driver}/vulkan/icd.d",
        "VULKAN_ICD_DIR_CONTAINER": "/etc/vulkan/icd.d",
        "ROOT_MOUNT_DIR": "/root",
        "COS_TOOLS_DIR_HOST": "/var/lib/cos-tools",
        "COS_TOOLS_DIR_CONTAINER": "/build/cos-tools",
    }
    rights = dict.fromkeys(("privileged", "allow_privilege_escalation"), True)
    rights |= dict.fromkeys(("read_only_root_filesystem", "run_as_non_root"), False)
    installer = {
        "name": name,
        "image": "cos-nvidia-installer:fixed",
        "image_pull_policy": "IfNotPresent",
        "command": ["/cos-gpu-installer", "install", "--version=latest"],
        "resources": [{"limits": {}, "requests": {"cpu": "150m"}}],
        "security_context": [rights],
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "volume_mount": [
            {"name": key, "mount_path": path, "mount_propagation": "None", "read_only": False}
            for key, path in inside.items()
        ],
    }
    rule = {"key": "cloud.google.com/gke-accelerator", "operator": "Exists"}
    terms = [{"node_selector_term": [{"match_expressions": [rule]}]}]
    required = {"required_during_scheduling_ignored_during_execution": terms}
    pod = {
        "affinity": [{"node_affinity": [required]}],
        "toleration": [{"operator": "Exists", "key": ""}],
        "volume": [{"name": key, "host_path": [{"path": at}]} for key, at in on_node.items()],
        "init_container": [installer],
        "container": [{"name": "pause", "image": "gcr.io/google-containers/pause:2.0"}],
        "share_process_namespace": False,
    }
    switched_on = "host_network host_pid automount_service_account_token enable_service_links"
    pod |= dict.fromkeys(switched_on.split(), True)
    labels = {"k8s-app": name}
    spec = {
        "selector": [{"match_labels": labels}],
        "strategy": [{"type": "RollingUpdate"}],
        "template": [{"metadata": [{"labels": labels | {"name": name}}], "spec": [pod]}],
    }
    metadata = {"name": name, "namespace": "kube-system", "labels": labels}
    return state(block("kubernetes_daemonset", "installer", metadata=[metadata], spec=[spec]))


@pytest.mark.full
def test_nebaris_driver_installer_stays_and_serves_new_pools_too(tmp_path):
    project = Project(tmp_path, DEFAULTS)
    project.edit({f"{GROUPS}.worker.guest_accelerators": [{"name": "nvidia-tesla-t4"}]})
    cluster = recorded.files(DEFAULTS)["02-infrastructure.tfstate"]
    legacy, config = read_states([cluster, installer_state()]), load_config(project.config)
    lock = Lock(
        identity=Identity.of(config),
        state_url="file://state",
        secrets_provider="passphrase",
        looked_up=looked_up_values(legacy),
        adoption=Adoption(nebari_version=config.nebari_version, kept=cloud_quirks(legacy)),
    )

    stacks = replay_stages(project.config, LegacyAnswers(legacy), ("cluster", "addons"), lock)

    installer = stacks["addons"]["kubernetes:apps/v1:DaemonSet", "nvidia-driver-installer"]
    assert differences(legacy[-1], installer) == []
    (gpu,) = stacks["cluster"][POOL, "cluster-worker"].plain["nodeConfig"]["guestAccelerators"]
    assert gpu["gpuDriverInstallationConfig"] == {"gpuDriverVersion": "INSTALLATION_DISABLED"}

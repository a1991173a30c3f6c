"""Nebari's `local` provider. Its stage 02 is written here from its templates, and not recorded.

The later stages are the same as on an existing cluster, so those are recorded ones.
"""

import json

import pytest

from repot.clients.kubernetes.state_secrets import read_secrets
from repot.commands.import_.nebari_states import find_states
from repot.config import load_config
from repot.config.lock import Adoption, Identity, Lock
from repot.engine.declaration import Answers
from repot.errors import MissingStateError, RepotError
from repot.migrate.checkpoint import checkpoint
from repot.migrate.mapping import map_stacks
from repot.migrate.per_cloud import cloud_quirks
from repot.model.properties import SECRET_MARK, label
from tests import recorded
from tests.fake_kind import KEY, kubeconfig
from tests.migrate.project import EXISTING, Project, block, replay_in_forks
from tests.migrate.states import read_states, secrets, state
from tests.replaying import replay_stage
from tests.support import REMOVED

STAGE = "02-infrastructure"
COMMAND = "command:local:Command"


def written_state(image="kindest/node:v1.32.5", **changes):
    node = {"role": "general", "image": image, "extra_mounts": [], "extra_port_mappings": []}
    cluster = {
        "id": "test-cluster-",
        "name": "test-cluster",
        "wait_for_ready": True,
        "kind_config": [
            {"kind": "Cluster", "api_version": "kind.x-k8s.io/v1alpha4", "node": [node]}
        ],
        "kubeconfig": kubeconfig(),
        "client_key": KEY,
        "endpoint": "https://127.0.0.1:40123",
    }
    made = block("kind_cluster", "default")
    made["instances"][0]["attributes"] = cluster | changes
    metallb = block("kubectl_manifest", "metallb")
    metallb["instances"] = [
        metallb["instances"][0] | {"index_key": f'"apiVersion": "v1"\n"kind": "{kind}"\n'}
        for kind in ("ServiceAccount", "DaemonSet")
    ]
    credentials = {"value": {"config_path": "/tmp/NEBARI_KUBECONFIG"}, "type": "dynamic"}
    return state(
        made,
        block("kubernetes_namespace", "metallb", metadata=[{"name": "metallb-system"}]),
        metallb,
        block("kubectl_manifest", "load-balancer"),
        block("local_file", "default", content=kubeconfig()),
        outputs={"kubernetes_credentials": credentials},
    )


@pytest.fixture
def project(tmp_path, monkeypatch):
    replay_in_forks(monkeypatch)
    made = Project(tmp_path, stages=[3, 4])
    made.edit({"provider": "local", "existing": REMOVED})
    (tmp_path / f"{STAGE}.tfstate").write_bytes(written_state("kindest/node:v1.29.2"))
    return made


def test_cluster_is_adopted_as_it_is_and_metallb_is_left_running(project):
    report = project.run()

    assert (report.unknown, report.problems, report.held) == ((), (), ())
    adopted = {each.address: label(each.urn) for each in report.adopted}
    assert adopted["kind_cluster.default"] == "Command/cluster"
    assert [step for step in report.steps if not step.stack.endswith(".ingress")] == []
    assert sum("MetalLB" in each.reason for each in report.skipped) == 4
    assert KEY not in json.dumps(report.as_json())


def adopted_lock(project, legacy):
    adoption = Adoption(nebari_version="2025.10.1", kept=cloud_quirks(legacy))
    identity = Identity.of(load_config(project.config))
    return Lock(identity=identity, state_url="", secrets_provider="", adoption=adoption)


def cluster_stack(project, lock, legacy):
    def replay(stage, outputs, answers):
        return replay_stage(project.config, stage, outputs, answers, lock)

    return map_stacks(legacy, replay, ["cluster"])["cluster"]


def test_state_has_the_protected_cluster_and_its_key_only_as_a_secret(project):
    legacy = read_states([written_state()])
    lock = adopted_lock(project, legacy)

    entries = checkpoint(cluster_stack(project, lock, legacy), ())

    (cluster,) = (each for each in entries if each["type"] == COMMAND)
    assert cluster["protect"]
    assert cluster["inputs"].items() <= cluster["outputs"].items()
    assert KEY in cluster["outputs"]["stdout"]["plaintext"]

    def hidden(value):
        return None if SECRET_MARK.items() <= value.items() else value

    assert KEY not in str(json.loads(json.dumps(entries), object_hook=hidden))
    assert KEY not in lock.model_dump_json()


@pytest.mark.full
def test_cluster_that_succeeds_the_adopted_one_gets_a_metallb(project):
    lock = adopted_lock(project, read_states([written_state()]))

    class Later(Answers):
        def resource(self, new):
            return "id", {"stdout": f"172.18.0.0/16\n{kubeconfig('bGF0ZXI=')}"}

    exported = replay_stage(project.config, "cluster", {}, Later(), lock).exports

    assert exported["details"] == {"load_balancer_addresses": "172.18.1.100-172.18.1.150"}


@pytest.mark.full
def test_cluster_of_another_name_blocks_the_import(project):
    (project.folder / f"{STAGE}.tfstate").write_bytes(written_state(name="patched"))

    assert project.blocked().report.unknown == ("kind_cluster.default",)


def test_damaged_kubeconfig_is_reported_without_its_text(project):
    (project.folder / f"{STAGE}.tfstate").write_bytes(written_state(kubeconfig=f"[{KEY}"))

    with pytest.raises(RepotError, match="missing or damaged") as raised:
        project.run()

    assert KEY not in str(raised.value)


def test_clusters_own_state_is_a_file_and_the_others_are_in_the_cluster(project, monkeypatch):
    project.edit({"terraform_state.type": "remote"})
    config = load_config(project.config)
    items = [
        item
        for name, content in recorded.files(EXISTING).items()
        if name.endswith(".tfstate") and name > "03"
        for item in secrets(f"{config.deployment_name}-{name.removesuffix('.tfstate')}", content)
    ]
    store = read_secrets(items, config.deployment_name, "default", "the cluster")
    monkeypatch.setattr("repot.clouds.local.cloud.KindCloud.nebari_states", lambda *_: store)

    with pytest.raises(MissingStateError, match=f"stages/{STAGE}/local/terraform.tfstate"):
        find_states(config, project.config)

    (folder := project.folder / "stages" / STAGE / "local").mkdir(parents=True)
    (folder / "terraform.tfstate").write_bytes(written_state())
    assert {STAGE, "07-kubernetes-services"} <= find_states(config, project.config).keys()

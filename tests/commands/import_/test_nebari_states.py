import gzip
import json
import sys
from types import SimpleNamespace

import pytest

from repot.commands.import_ import nebari_states
from repot.commands.import_.nebari_states import (
    deployed_settings,
    find_states,
    require_same_deployment,
)
from repot.config import load_config
from repot.errors import RepotError
from repot.model.nebari import (
    INFRASTRUCTURE,
    INGRESS,
    NEBARI_STAGES,
    SERVICES,
    STATE_STORE,
)
from repot.tfstate.store import StateLock, Store, StoredState
from tests.migrate.states import LOCK, block, lease, secrets, state
from tests.recorded import files, unpack

IN_CLUSTER = NEBARI_STAGES[2:]
WHOLE = {f"{stage}.tfstate": state() for stage in IN_CLUSTER}
LOCAL = {"terraform_state.type": "local"}


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def dump(*items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items}).encode()


@pytest.fixture
def remote(monkeypatch):
    """The cloud's store, with every stage that is in the cluster."""
    store = Store(
        states=[StoredState(stage, f"remote/{stage}", state()) for stage in IN_CLUSTER],
        locks=[],
        place_of=lambda stage: f"remote/{stage}",
    )
    cloud = SimpleNamespace(nebari_states=lambda config: store)
    monkeypatch.setattr(nebari_states, "load_cloud", lambda provider: cloud)
    return store


@pytest.fixture
def find(write_config):
    def find(source=None, offline=False, example="existing", changes=None):
        path = write_config(example, changes)
        return find_states(load_config(path), path, source, offline)

    return find


@pytest.fixture
def find_in(find, tmp_path):
    return lambda contents, **options: find(write(tmp_path / "copies", contents), **options)


@pytest.mark.parametrize(
    ("name", "version"),
    [("aws-2025.10.1-whole", "2025.10.1"), ("existing-2024.7.1-defaults", "2024.7.1")],
)
def test_recording_is_read_offline_with_no_cloud_and_no_write(name, version, tmp_path, monkeypatch):
    for module in ("boto3", "kubernetes", "repot.clouds.aws.cloud", "repot.clouds.existing.cloud"):
        monkeypatch.setitem(sys.modules, module, None)
    path = unpack(name, tmp_path)
    config = load_config(path)

    states = find_states(config, path, offline=True)
    require_same_deployment(config, path, states)

    assert {f"{stage}.tfstate" for stage in states} == files(name).keys() - {path.name}
    assert deployed_settings(states)["nebari_version"] == version
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == files(name)


def test_config_of_another_region_is_refused(tmp_path):
    path = unpack("aws-2024.7.1-defaults", tmp_path)
    path.write_text(path.read_text().replace("us-west-2", "us-east-2"))
    config = load_config(path)

    with pytest.raises(RepotError, match=rf"`amazon_web_services.region`.*{INFRASTRUCTURE}"):
        require_same_deployment(config, path, find_states(config, path, offline=True))


def test_remote_states_are_joined_by_those_that_nebari_keeps_in_files(find, remote, tmp_path):
    remote.states.append(StoredState("mlflow", "remote/mlflow", state()))
    local = (f"{STATE_STORE}/existing", f"{INFRASTRUCTURE}/existing", "label-studio")
    stale = (f"{STATE_STORE}/aws", INGRESS, "mlflow")
    write(tmp_path, {f"stages/{each}/terraform.tfstate": state() for each in local})
    write(tmp_path, {f"stages/{each}/terraform.tfstate": b"" for each in stale})

    origins = {each.origin for each in find().values()}

    assert origins == {each.origin for each in remote.states} | {
        f"{tmp_path}/stages/{each}/terraform.tfstate" for each in local
    }


@pytest.mark.parametrize("mark", ["nebari-config.yaml", f"stages/{INGRESS}/_nebari.tf.json"])
def test_project_directory_as_source_brings_the_remote_states(find_in, remote, mark):
    assert tuple(find_in({mark: b"{}"})) == IN_CLUSTER


def test_local_type_and_a_folder_of_copies_ask_no_cloud(find, find_in, remote, tmp_path):
    remote.locks.append(StateLock("remote", LOCK))
    write(tmp_path, {f"stages/{stage}/terraform.tfstate": state() for stage in IN_CLUSTER})

    assert tuple(find(changes=LOCAL)) == IN_CLUSTER
    assert tuple(find_in(WHOLE | {"nebari-config.yaml": b""})) == IN_CLUSTER


def test_missing_stages_are_named_with_where_they_were_looked_for(find, remote, tmp_path):
    with pytest.raises(RepotError, match=f"looked for in remote/{INFRASTRUCTURE}"):
        find(example="aws")
    with pytest.raises(RepotError, match=rf"(?s)stages/{INGRESS}/terraform.tfstate.*{SERVICES}"):
        find(changes=LOCAL)


def test_missing_stage_is_allowed_only_offline(find_in):
    contents = {f"{INGRESS}.tfstate": state()}

    assert list(find_in(contents, offline=True)) == [INGRESS]
    with pytest.raises(RepotError, match=f"{SERVICES} is missing.*copies"):
        find_in(contents)


def test_destroyed_stage_is_refused(find_in):
    with pytest.raises(RepotError, match=f"{INGRESS}.tfstate holds no resource"):
        find_in(WHOLE | {f"{INGRESS}.tfstate": state(resources=[])})


def test_offline_with_nothing_to_adopt_says_what_to_copy(find, tmp_path):
    write(tmp_path, {f"stages/{STATE_STORE}/existing/terraform.tfstate": state()})
    write(tmp_path, {f"other-project/{INGRESS}.tfstate": state()})

    with pytest.raises(RepotError, match=f"No state .* is in {tmp_path}.*--from"):
        find(offline=True)


def test_source_that_does_not_exist_is_named(find, tmp_path):
    with pytest.raises(RepotError, match="nowhere cannot be read: No such file"):
        find(tmp_path / "nowhere")


def test_every_unusable_state_is_reported_at_once(find_in):
    broken = {f"{STATE_STORE}.tfstate": b"", f"{SERVICES}.tfstate": state()[:90]}

    with pytest.raises(RepotError, match=rf"(?s){STATE_STORE}.tfstate is empty.*is truncated"):
        find_in(WHOLE | broken)


@pytest.mark.parametrize(
    "name",
    [
        f"{INGRESS}/terraform.tfstate",
        f"backup/{INGRESS}/existing/terraform.tfstate",
        f"terraform/demo-dev/{INGRESS}.tfstate",
        f"{INGRESS} (1).TFSTATE",
        f"{INGRESS}.tfstate.txt",
        f"{INGRESS}.json",
        f"tfstate-default-demo-dev-{INGRESS}.gz",
    ],
)
def test_stage_is_recognised_from_the_path(find_in, name):
    content = gzip.compress(state()) if name.endswith(".gz") else state()

    assert list(find_in({name: content}, offline=True)) == [INGRESS]


def test_stage_is_recognised_from_the_content(find_in):
    recorded = files("aws-2025.10.1-whole") | files("aws-2025.10.1-state-store")
    renamed = {f"{stage[:2]}.tfstate": recorded[f"{stage}.tfstate"] for stage in NEBARI_STAGES}

    states = find_in(renamed, example="aws")

    assert {stage: each.origin[-10:-8] for stage, each in states.items()} == {
        stage: stage[:2] for stage in NEBARI_STAGES
    }


def test_state_that_nothing_identifies_is_refused(find_in):
    with pytest.raises(RepotError, match=r"Neither the name nor the content of .*terraform\."):
        find_in(WHOLE | {"terraform.tfstate": state()})


def test_state_under_another_stages_name_is_refused(find_in):
    content = state(block(module="module.kubernetes-ingress"))

    with pytest.raises(RepotError, match=f"named for {SERVICES}, but holds the state of {INGRESS}"):
        find_in(WHOLE | {f"{SERVICES}.tfstate": content})


def test_backups_and_other_files_are_ignored(find_in):
    others = (
        f"{INGRESS}.tfstate.backup",
        f"._{INGRESS}.tfstate",
        f"{INGRESS}/.terraform/terraform.tfstate",
        f"{INGRESS}/_nebari.tf.json",
        "timings.json",
        "state-of-homes.tar.gz",
    )
    contents = {f"{INGRESS}.tfstate": state()} | dict.fromkeys(others, b"{}")

    assert list(find_in(contents, offline=True)) == [INGRESS]


def test_two_states_of_one_stage_must_be_the_same(find_in):
    second = f"{INGRESS}/terraform.tfstate"

    assert tuple(find_in(WHOLE | {second: state().decode().encode("utf-16")})) == IN_CLUSTER
    with pytest.raises(RepotError, match=f"{second} are two different states of {INGRESS}"):
        find_in(WHOLE | {second: state(serial=8)})


def test_plugin_needs_only_a_name(find_in):
    tainted = state(block("key", {"status": "tainted"}))

    states = find_in(WHOLE | {"mlflow/terraform.tfstate": tainted, "label-studio.tfstate": b"{"})

    assert [each.full_address for each in states["mlflow"].resources] == ["random_password.key"]
    assert states["label-studio"].resources == []


@pytest.mark.parametrize("name", ["services.tfstate", "secrets.json"])
def test_unreadable_file_is_reported_when_it_could_be_a_missing_stage(find_in, name):
    with pytest.raises(RepotError, match=f"{name} is truncated"):
        find_in({f"{INGRESS}.tfstate": state(), name: state()[:90]}, offline=True)


@pytest.mark.parametrize("source", ["copies", "copies/states.json"])
def test_output_of_kubectl_is_read(find, tmp_path, source):
    stages = (*IN_CLUSTER, "mlflow")
    items = [each for stage in stages for each in secrets(f"demo-dev-{stage}", state(), parts=2)]
    write(tmp_path, {"copies/states.json": dump(*items, lease("demo-dev-mlflow", held=False))})

    states = find(tmp_path / source)

    assert tuple(states) == stages
    assert states[INGRESS].resources[0].full_address == "random_password.main"


@pytest.mark.parametrize(
    "lock",
    [
        {f"stages/{INGRESS}/.terraform.tfstate.lock.info": LOCK.encode()},
        {f"{INGRESS}.tfstate.tflock": LOCK.encode()},
        {"leases.json": dump(lease(f"demo-dev-{INGRESS}"))},
    ],
    ids=["local", "s3", "lease"],
)
def test_lock_among_the_files_says_who_and_since_when(find_in, lock):
    with pytest.raises(RepotError, match=f"{INGRESS}.* locked by ada@laptop since 2025-11-03"):
        find_in(WHOLE | lock, offline=True)


def test_remote_lock_with_an_unreadable_note_still_refuses(find, remote):
    remote.locks.append(StateLock("remote/mlflow", b"\xff"))

    with pytest.raises(RepotError, match="remote/mlflow is locked by an unknown holder"):
        find()

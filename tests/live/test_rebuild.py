"""State that is lost or behind, rebuilt from what runs. Later tests go on with the result."""

import base64
import gzip
import json
import shutil
from types import SimpleNamespace
from unittest.mock import ANY
from urllib.parse import urlsplit

import boto3
import pytest

from repot.clients.discovery import GENERATING_PACKAGES
from repot.commands.recover.discovery import Finder
from repot.commands.recover.rebuild import rebuild
from repot.deployment.open import open_deployment
from repot.errors import RefusedError
from repot.model.properties import package_of, reveal, urn_name
from repot.model.stages import STAGES
from repot.state.stack_state import StackState
from repot.state.store import folder_of
from tests.live.checkout import SUPPLIED_SECRET, summary
from tests.live.leaks import leaks, readable

pytestmark = [pytest.mark.live, pytest.mark.full]

SPARE = "keycloak-root-password"  # Unused, since the config gives root's password.


@pytest.fixture(scope="module", autouse=True)
def supplied(platform):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in platform.environment.items():
            patch.setenv(name, value)
        yield


def generated(states):
    drawn = {
        urn_name(urn): reveal(each["outputs"].get("result") or each["outputs"]["privateKeyPem"])
        for state in states.values()
        for urn, each in state.managed.items()
        if package_of(each["type"]) in GENERATING_PACKAGES and urn_name(urn) != SPARE
    }
    return drawn | {"root": reveal(states["identity"].outputs["root_password"])}


def identities(states):
    return {
        urn: (
            each["id"],
            reveal(each["outputs"].get("metadata", {})).get("uid"),
            each.get("protect", False),
        )
        for state in states.values()
        for urn, each in state.managed.items()
        if package_of(each["type"]) not in GENERATING_PACKAGES
    }


def stored_files(url):
    if url.startswith("file://"):
        return {path: path.read_bytes() for path in folder_of(url).rglob("*") if path.is_file()}
    objects = boto3.resource("s3").Bucket(urlsplit(url).netloc).objects.all()
    return {each.key: each.get()["Body"].read() for each in objects}


def empty_store(url):
    if url.startswith("file://"):
        shutil.rmtree(folder_of(url))
    else:
        boto3.resource("s3").Bucket(urlsplit(url).netloc).objects.all().delete()


@pytest.fixture(scope="module")
def before(platform, supplied):
    platform.json("deploy", "--yes", "--changed-only")  # Whatever earlier tests left unapplied.
    deployment = open_deployment(platform.config)
    checkpoints = {stage: deployment.backend.stack(stage).checkpoint() for stage in STAGES}
    return SimpleNamespace(deployment=deployment, checkpoints=checkpoints)


@pytest.fixture(scope="module")
def rebuilt(platform, before):
    empty_store(before.deployment.backend.url)
    shutil.rmtree(platform.folder / ".repot")
    vars(platform).pop("prepared", None)
    refusal = platform.run("repot", "deploy", "--yes", status=3).stderr
    platform.run("repot", "recover", "--rebuild", "--yes")
    return SimpleNamespace(refusal=refusal, states=open_deployment(platform.config).backend.states)


def test_each_create_that_the_engine_made_is_found_from_its_inputs(before):
    finder = Finder(before.deployment)

    for stage, checkpoint in before.checkpoints.items():
        state = before.deployment.backend.states[stage]
        for made in checkpoint["resources"]:
            if made["urn"] not in state.managed or package_of(made["type"]) in GENERATING_PACKAGES:
                continue
            pending = {key: value for key, value in made.items() if key not in ("id", "outputs")}
            found = finder.entry(stage, pending | {"urn": f"{made['urn']}-pending"})

            assert found["id"] == made["id"]
            if "spec" in made["inputs"]:
                assert found["outputs"]["__fieldManager"] == made["outputs"]["__fieldManager"]


def test_deploy_refuses_an_empty_store_and_names_the_way_forward(rebuilt):
    assert "repot recover" in rebuilt.refusal


def test_rebuilt_state_plans_nothing(platform, rebuilt):
    assert platform.json("plan")["steps"] == []


def test_rebuilt_state_has_the_same_secrets_objects_and_protection(before, rebuilt):
    states = before.deployment.backend.states

    # Nothing uses this one while the workflow controller is off, so it gets a new value.
    unused = {"realm-reader-password": ANY}
    assert generated(rebuilt.states) == generated(states) | unused
    assert identities(rebuilt.states) == identities(states)
    for stage, state in rebuilt.states.items():
        assert state.data == states[stage].data
        assert state.exposed == []
        assert state.outputs == states[stage].outputs


def test_rebuild_prints_and_stores_no_secret_in_clear(platform, before, rebuilt):
    files = stored_files(before.deployment.backend.url)
    secrets = [SUPPLIED_SECRET, "marker-root", *generated(rebuilt.states).values()]
    inner_lines = [each.split("\n")[1] if "\n" in each else each for each in secrets]

    assert any(b'"ciphertext"' in readable(each) for each in files.values())
    assert (
        leaks(inner_lines, files | {"output": "\n".join(platform.printed).encode()}, width=12) == []
    )


def mark_failed(core, release):
    selector = f"owner=helm,name={release},status=deployed"
    (stored,) = core.list_namespaced_secret("dev", label_selector=selector).items
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(stored.data["release"]))))
    record["info"]["status"] = "failed"
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode())))
    patch = {"metadata": {"labels": {"status": "failed"}}, "data": {"release": packed.decode()}}
    core.patch_namespaced_secret(stored.metadata.name, "dev", patch)


def test_older_state_gains_a_failed_release_which_the_next_deploy_upgrades(platform, rebuilt, core):
    deployment = open_deployment(platform.config)
    stack = deployment.backend.stack("identity")
    older = [
        each
        for each in stack.checkpoint()["resources"]
        if not each["type"].startswith("kubernetes:")
    ]
    stack.overwrite(older)
    deployment.backend.load("identity")
    mark_failed(core, "keycloak")

    with deployment.backend.leased():
        rebuild(deployment, ["identity"])

    now = deployment.backend.states["identity"]
    spare = next(urn for urn in now.managed if urn_name(urn) == SPARE)
    assert now.resources[spare] == rebuilt.states["identity"].resources[spare]
    applied = platform.json("deploy", "--yes", "--only", "identity")
    assert summary(applied) == {("update", "Release", "keycloak")}
    selector = "owner=helm,name=keycloak,status=deployed"
    assert core.list_namespaced_secret("dev", label_selector=selector).items


def test_config_that_drops_running_data_is_refused_by_its_key(platform, rebuilt):
    with platform.trying({"monitoring.enabled": False}):
        deployment = open_deployment(platform.config)
        backend = deployment.backend
        written_at = backend.states["services"].written_at
        backend.states["services"] = StackState()

        with pytest.raises(RefusedError, match=r"`monitoring\.enabled`") as refusal:
            rebuild(deployment, ["services"])

    assert "Release logs-minio would be deleted" in str(refusal.value)
    assert backend.stack("services").state().written_at == written_at

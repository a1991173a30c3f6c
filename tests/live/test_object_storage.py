"""Buckets on SeaweedFS, from their plan to their teardown. Only three stacks are deployed.

They begin behind a stand-in for Vultr's plugin, and move to `type: s3` half-way.
"""

import json
import os
import shlex
import sys

import pytest
from botocore.exceptions import ClientError

from repot.clients.s3 import MARK
from tests.live import vultr_plugin
from tests.live.checkout import Checkout, summary
from tests.live.workloads import consent
from tests.support import REMOVED
from tools.sandbox.object_store import ObjectStore

pytestmark = [pytest.mark.live, pytest.mark.full]

ONLY = ("--only", "cluster", "--only", "storage")
AT_VULTR = ["demo-dev-conda-store", "demo-dev-loki"]
NAMES = {"conda_store": "builds", "loki": "logs"}
LABELS = ("bucket-conda-store", "bucket-loki")
PROVIDER_UPDATE = ("update", "aws", "bucket-service")


def keys(turn):
    return f"marker-access-{turn}", f"marker/secret+{turn}"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return ObjectStore(tmp_path_factory.mktemp("seaweedfs"), *keys(1))


@pytest.fixture(scope="module")
def site(tmp_path_factory, store):
    beside = tmp_path_factory.mktemp("vultr")
    plugin = beside / "pulumi-resource-vultr"
    command = shlex.join([sys.executable, "-P", vultr_plugin.__file__])
    plugin.write_text(f"#!/bin/sh\nexec {command}\n")
    plugin.chmod(0o755)
    environment = {
        "PATH": f"{beside}{os.pathsep}{os.environ['PATH']}",
        "STAND_IN_VULTR": str(beside / "answers.json"),
        "VULTR_API_KEY": "marker-api-key",
        "AWS_CA_BUNDLE": str(store.ca_file),
        # The operator's own, which the server would refuse.
        "AWS_ACCESS_KEY_ID": "the-operators",
        "AWS_SECRET_ACCESS_KEY": "the-operators",
        "AWS_SESSION_TOKEN": "the-operators",
        "AWS_REGION": "eu-west-1",
    }
    checkout = Checkout(tmp_path_factory.mktemp("checkout"), environment=environment)
    checkout.answers = beside / "answers.json"
    tell_vultr(checkout, store)
    # With something in `storage`, the engine plans it. An empty stack is only replayed.
    checkout.json("deploy", "--yes", "--only", "addons", *ONLY)
    return checkout


def tell_vultr(site, store):
    names = ("s3Hostname", "s3AccessKey", "s3SecretKey")
    site.answers.write_text(json.dumps(dict(zip(names, (store.host, *store.keys), strict=True))))


def key_settings(store):
    names = ("object_storage.access_key_id", "object_storage.secret_access_key")
    return dict(zip(names, store.keys, strict=True))


def buckets(store):
    return sorted(each["Name"] for each in store.client().list_buckets()["Buckets"])


def read(store, bucket, key):
    return store.client().get_object(Bucket=bucket, Key=key)["Body"].read()


def refusals(plan):
    return {each["label"]: (each["fate"], *each["keys"]) for each in plan["refusals"]}


def test_buckets_are_planned_before_their_endpoint_is_known_and_then_made(site, store):
    site.edit({"object_storage": {"type": "vultr", "cluster_id": 2, "tier_id": 4}})

    said = site.run("repot", "deploy", "--yes", *ONLY).stderr

    plan = said.partition("demo-dev.cluster: deploying")[0]
    of_cluster, _, of_storage = plan.partition("Stack storage")
    assert all(f"create  Bucket {each}" in of_storage for each in LABELS), plan
    assert "create  ObjectStorage" in of_cluster and "5 to create" in plan, plan
    assert buckets(store) == AT_VULTR
    assert [read(store, each, MARK) for each in AT_VULTR] == [b"demo-dev\n"] * 2


def test_keys_redrawn_at_vultr_are_picked_up_and_replace_nothing(site, store):
    store.client().put_object(Bucket=AT_VULTR[1], Key="chunk", Body=b"a log")
    store.rotate(*keys(2))
    tell_vultr(site, store)

    applied = summary(site.json("deploy", "--yes", *ONLY))

    assert PROVIDER_UPDATE in applied and {op for op, *_ in applied} == {"update"}
    assert read(store, AT_VULTR[1], "chunk") == b"a log"


def test_going_back_to_minio_is_refused(site):
    with site.trying({"object_storage": REMOVED}):
        refused = site.json("deploy", "--yes", *ONLY, status=3)

    assert refusals(refused) == dict.fromkeys(
        (*LABELS, "object-storage"), ("deleted", "object_storage")
    )


def test_subscription_is_not_deleted_with_someone_elses_bucket_in_it(site, store):
    store.client().create_bucket(Bucket="theirs")
    store.client().put_object(Bucket="theirs", Key="thesis", Body=b"text")

    said = site.run("repot", "destroy", "--yes", "--delete-data", status=3).stderr

    assert "not this deployment's: theirs." in said
    assert buckets(store) == [*AT_VULTR, "theirs"]


def test_move_needs_consent_takes_no_existing_bucket_and_deletes_none(site, store):
    block = {"endpoint": store.endpoint, "buckets": NAMES}
    site.edit({"object_storage": block, **key_settings(store)})
    allowed = consent({"refusals": [{"label": each} for each in (*LABELS, "object-storage")]})

    with site.trying({"object_storage.buckets.loki": "theirs"}):
        said = site.run("repot", "deploy", "--yes", "--only", "storage", *allowed, status=3).stderr
    for stage in ("storage", "cluster"):
        site.json("deploy", "--yes", "--only", stage, *allowed)

    assert "theirs exists already" in said and "`object_storage.buckets.loki`" in said
    assert buckets(store) == ["builds", *AT_VULTR, "logs", "theirs"]
    assert read(store, AT_VULTR[1], "chunk") == b"a log"


def test_rotated_keys_replace_nothing_though_the_old_ones_are_revoked(site, store):
    old = store.client()
    store.rotate(*keys(3))
    site.edit(key_settings(store))
    with pytest.raises(ClientError):
        old.head_bucket(Bucket="logs")

    applied = site.json("deploy", "--yes", "--only", "storage")

    assert summary(applied) == {PROVIDER_UPDATE}


def test_other_endpoint_is_refused_by_its_key(site):
    with site.trying({"object_storage.endpoint": "https://127.0.0.1:19444"}):
        refused = site.json("plan", "--only", "storage", status=3)

    assert refusals(refused) == dict.fromkeys(LABELS, ("replaced", "object_storage.endpoint"))


def test_bucket_that_a_crash_left_unrecorded_is_found(site, store):
    stack = ("--stack", "demo-dev.storage")
    state = json.loads(site.pulumi("stack", "export", *stack).stdout)
    resources = state["deployment"]["resources"]
    (made,) = [each for each in resources if each["urn"].endswith("::bucket-loki")]
    resources.remove(made)
    begun = {key: value for key, value in made.items() if key not in ("id", "outputs")}
    state["deployment"]["pending_operations"] = [{"resource": begun, "type": "creating"}]
    # `stack import` would drop the pending operation.
    stored = site.folder / "nebari-config.state/.pulumi/stacks/repot/demo-dev.storage.json"
    checkpoint = json.loads(stored.read_text())
    checkpoint["checkpoint"]["latest"] = state["deployment"]
    stored.write_text(json.dumps(checkpoint))
    stored.with_name(f"{stored.name}.attrs").unlink(missing_ok=True)
    store.client().delete_object(Bucket="logs", Key=MARK)

    repaired = site.run("repot", "recover", "--yes")

    assert "Bucket/bucket-loki" in repaired.stdout + repaired.stderr
    assert site.json("deploy", "--yes", "--only", "storage")["steps"] == []
    assert read(store, "logs", MARK) == b"demo-dev\n"


def test_keeping_data_lists_the_buckets_and_leaves_them(site, store):
    store.client().put_object(Bucket="builds", Key="archive", Body=b"packed")

    kept = site.json("destroy", "--yes", "--keep-data")["kept"]

    assert sorted(each["id"] for each in kept if each["kind"] == "bucket") == ["builds", "logs"]
    assert read(store, "builds", "archive") == b"packed"


def test_deleting_data_empties_a_full_bucket_but_not_one_that_is_anothers(site, store):
    s3 = store.client()
    s3.put_bucket_versioning(Bucket="logs", VersioningConfiguration={"Status": "Enabled"})
    # More than one page, and two versions of some. SeaweedFS would count an emptied folder.
    for number in range(1100):
        s3.put_object(Bucket="logs", Key=f"chunk-{number % 1050}", Body=b"line")
    s3.create_multipart_upload(Bucket="logs", Key="unfinished")
    s3.put_object(Bucket="builds", Key=MARK, Body=b"other-prod\n")

    kept = site.json("destroy", "--yes", "--delete-data")["kept"]

    assert [each["id"] for each in kept if each["kind"] == "bucket"] == ["builds"]
    assert buckets(store) == ["builds", *AT_VULTR, "theirs"]
    assert read(store, "builds", "archive") == b"packed"


def test_no_key_is_printed_or_stored_in_clear(site):
    stored = [path for path in (site.folder / "nebari-config.state").rglob("*") if path.is_file()]
    texts = [*site.printed, *(path.read_text(errors="replace") for path in stored)]

    assert any("bucket-service" in text for text in texts)
    assert not [text for text in texts if "marker" in text or "the-operators" in text]

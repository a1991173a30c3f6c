"""The lease and backups on an S3-compatible service that is not AWS."""

import json

import pytest

from repot.clouds.s3_services import bucket_url
from repot.errors import RepotError
from repot.state.backups import Backups
from repot.state.lease import Lease
from repot.state.store import open_store
from tests.clouds.small_fakes import s3_service


@pytest.fixture
def service(monkeypatch, tmp_path):
    with s3_service(monkeypatch, tmp_path) as service:
        service.buckets["state"] = {}
        yield service


def store_on(service, bucket="state"):
    return open_store(bucket_url(bucket, service.url, "gra"))


@pytest.mark.parametrize("conditions", ["honoured", "ignored"])
def test_lease_keeps_a_second_run_out(service, conditions):
    service.conditions, store = conditions, store_on(service)

    with Lease(store, "demo-dev").held():
        held = store.read("demo-dev.lease")
        with pytest.raises(RepotError, match="is working on"), Lease(store, "demo-dev").held():
            pass
        assert store.read("demo-dev.lease") == held

    assert store.read("demo-dev.lease") is None


def test_writer_that_was_overtaken_knows_it(service):
    service.conditions = "ignored"
    service.after_put = lambda objects, key: objects.update({key: b"a rival's"})

    assert not store_on(service).create("lease", b"ours")


def test_service_that_rejects_conditional_writes_is_refused(service):
    service.conditions = "rejected"

    with pytest.raises(RepotError, match="no conditional writes"):
        store_on(service).create("lease", b"ours")


def test_backup_is_uploaded_with_no_checksum_header_and_read_back(service):
    backups, exported = Backups(store_on(service)), {"deployment": {"resources": [{"urn": "a"}]}}

    backups.add("demo-dev.cluster", json.dumps(exported))

    assert [backups.read(each) for each in backups.of("demo-dev.cluster")] == [exported]


def test_wrong_keys_are_not_taken_for_an_absent_store_or_quoted(service, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another-clouds-key")
    store = store_on(service)

    for call in (store.exists, lambda: store.read("lease")):
        with pytest.raises(RepotError, match=f"keys for {service.url} as AWS_ACCESS_KEY_ID") as e:
            call()
        assert "another-clouds-key" not in str(e.value)


def test_missing_keys_are_asked_for_under_the_names_that_pulumi_reads(service, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")

    with pytest.raises(RepotError, match=r"no credentials.*AWS_SECRET_ACCESS_KEY"):
        store_on(service).exists()

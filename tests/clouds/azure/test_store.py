"""The state store in a storage account."""

import socket

import pytest

from repot.clouds.azure import calls as azure_calls
from repot.clouds.azure import store as azure_store
from repot.errors import RepotError
from repot.state import blob_store
from repot.state.lease import Lease
from repot.state.store import open_store
from tests.clouds.azure.fake import CONTRIBUTOR
from tests.clouds.azure.subscription import cloud

pytestmark = pytest.mark.slow


def test_the_state_store_is_made_once_and_its_name_needs_no_postfix(fake, config):
    url = cloud.default_state_url(config())
    assert url == cloud.default_state_url(config({"azure.storage_account_postfix": "zz99"}))
    assert url != cloud.default_state_url(config({"namespace": "prod"}))
    assert not open_store(url).exists()

    cloud.create_state_store(config())
    cloud.create_state_store(config())

    assert open_store(url).exists()
    made = [fake.resources[it]["properties"] for it in fake.writes]
    _, role, account, service, container = made
    assert role["principalId"] == "the-caller"
    assert (account["allowBlobPublicAccess"], account["minimumTlsVersion"]) == (False, "TLS1_2")
    assert (service["isVersioningEnabled"], container["publicAccess"]) == (True, "None")


def test_old_versions_expire_beside_the_rules_that_the_store_has(fake, config):
    cloud.create_state_store(config())
    path = f"{azure_store.account_path(config())}/managementPolicies/default"
    theirs = {"name": "theirs", "definition": {"actions": {"snapshot": {"delete": {}}}}}
    azure_calls.call("PUT", path, {"properties": {"policy": {"rules": [theirs]}}})

    assert [cloud.expire_state_versions(config()) for _ in range(2)] == [True, False]

    kept, ours = fake.resources[path]["properties"]["policy"]["rules"]
    assert kept == theirs
    assert ours["definition"]["actions"] == {
        "version": {"delete": {"daysAfterCreationGreaterThan": 90}}
    }


def test_the_wait_for_access_tries_a_blob_and_not_the_container(fake, config, monkeypatch):
    monkeypatch.setattr(azure_store, "ACCESS_SECONDS", 0)
    fake.denied.append("/state/.repot/")

    with pytest.raises(RepotError, match="--role 'Storage Blob Data Contributor'"):
        cloud.create_state_store(config())


def test_a_contributor_is_told_at_once_what_an_owner_must_run(fake, config):
    fake.roles = [CONTRIBUTOR]

    with pytest.raises(RepotError, match="az role assignment create"):
        cloud.create_state_store(config())

    assert not [path for path in fake.writes if "storageAccounts" in path]
    fake.roles.append({"dataActions": [azure_store.WRITE_BLOBS]})
    cloud.create_state_store(config())


def test_a_region_with_no_pair_gets_the_redundancy_that_it_has(fake, config):
    fake.redundancies = ["Standard_LRS"]

    cloud.create_state_store(config())

    assert fake.resources[azure_store.account_path(config())]["sku"] == {"name": "Standard_LRS"}


def test_the_store_keeps_files_under_its_prefix_and_holds_a_lease(fake):
    blobs = fake.containers["account/box"] = {}
    store = open_store("azblob://box/team?storage_account=account")

    assert (store.create("a/one", b"1"), store.create("a/one", b"2")) == (True, False)
    store.write("a/deeper/two", b"2")
    assert (store.read("a/one"), store.read("none"), store.names("a/")) == (b"1", None, ["a/one"])
    store.delete("a/one")
    store.delete("a/one")
    assert list(blobs) == ["team/.repot/a/deeper/two"]
    with Lease(store, "demo-dev").held(), pytest.raises(RepotError, match="is working on"):
        Lease(store, "demo-dev").require_free()


def test_an_account_with_no_address_is_absent_only_while_other_names_resolve(monkeypatch):
    known = {"management.azure.com"}

    def resolve(host, _):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Not known")
        return [host]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)

    assert not blob_store._has_address("new.blob.test")
    known.clear()
    assert blob_store._has_address("new.blob.test")


def test_a_url_with_no_account_is_explained(fake):
    with pytest.raises(RepotError, match="storage_account=ACCOUNT"):
        open_store("azblob://box")

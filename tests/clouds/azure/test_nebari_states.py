"""How an import finds Nebari's states on Azure."""

import pytest

from repot.errors import RepotError
from tests.clouds.azure.fake import KEY
from tests.clouds.azure.subscription import GROUPS, cloud, encoded

pytestmark = pytest.mark.slow

ACCOUNTS = f"{GROUPS}/demo-dev-state/providers/Microsoft.Storage/storageAccounts"
STATES = "terraform/demo-dev"


@pytest.fixture
def nebaris(fake):
    def account(name):
        endpoints = {"blob": f"http://{fake.host}/{name}/"}
        fake.add(f"{ACCOUNTS}/{name}", properties={"primaryEndpoints": endpoints})
        return fake.containers.setdefault(f"{name}/demo-dev-state", {})

    fake.actions["listKeys"] = {"keys": [{"value": KEY}]}
    return account


def test_nebaris_states_and_locks_are_found_without_the_postfix(fake, nebaris, config):
    blobs = nebaris("demodevab12")
    blobs |= {
        f"{STATES}/02-infrastructure": b"{}",
        f"{STATES}/04-new": b"",
        "terraform/x/02": b"{}",
    }
    fake.leases[f"{STATES}/04-new"] = {"Terraformlockid": encoded({"Who": "ada", "ID": "7"})}

    store = cloud.nebari_states(config())

    assert [(each.stage, each.content) for each in store.states] == [("02-infrastructure", b"{}")]
    [lock] = store.locks
    assert "04-new is locked by ada" in lock.describe()
    assert fake.writes == []


def test_the_postfix_chooses_between_nebaris_accounts(nebaris, config):
    with pytest.raises(RepotError, match="has no storage account demodev"):
        cloud.nebari_states(config())
    nebaris("demodevab12")
    nebaris("demodevzz99")[f"{STATES}/02-infrastructure"] = b"{}"

    with pytest.raises(RepotError, match="demodevab12 and demodevzz99"):
        cloud.nebari_states(config())
    assert len(cloud.nebari_states(config({"azure.storage_account_postfix": "zz99"})).states) == 1

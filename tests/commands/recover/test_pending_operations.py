"""What a state becomes once its unfinished operations are settled, or a backup is restored."""

import pytest

from repot.commands.recover.pending_operations import resolved_operations
from repot.commands.recover.state_backup import would_forget
from tests.guard.states import CLAIM, SERVICE, resource, state, urn

PASSWORD = "random:index/randomPassword:RandomPassword"
OTHER = resource(SERVICE, "other", id="other")
NEW = resource(CLAIM, "home", id="new")


def settle(operation, resources, found):
    pending = [{"type": operation, "resource": resource(CLAIM, "home")}]
    return resolved_operations(
        {"resources": resources, "pending_operations": pending}, lambda _: found
    )


def test_what_did_get_made_is_recorded_and_refreshed():
    assert settle("creating", [OTHER], NEW) == ([OTHER, NEW], [NEW["urn"]])


def test_what_did_not_is_left_for_the_next_deploy():
    assert settle("creating", [OTHER], None) == ([OTHER], [])


def test_replacement_goes_before_its_predecessor_which_awaits_deletion():
    old = NEW | {"id": "old"}

    resources, _ = settle("creating", [old, OTHER], NEW)

    assert resources == [NEW, old | {"delete": True}, OTHER]
    assert state(*resources).resources[NEW["urn"]]["id"] == "new"


def test_predecessor_that_was_deleted_first_is_not_deleted_again():
    assert settle("creating", [NEW | {"pendingReplacement": True}, OTHER], NEW)[0] == [NEW, OTHER]


@pytest.mark.parametrize(("operation", "refreshed"), [("deleting", True), ("updating", False)])
def test_only_a_deletion_may_be_settled_by_dropping_data_from_state(operation, refreshed):
    assert settle(operation, [NEW], None) == ([NEW], [urn(CLAIM, "home")] * refreshed)


@pytest.mark.parametrize(
    ("backed_up", "forgotten"),
    [
        ([{"created": "monday"}], []),
        ([{}], []),
        ([{"created": "sunday"}], ["RandomPassword/database"]),
        ([], ["RandomPassword/database"]),
    ],
)
def test_backup_must_have_the_very_secrets_that_are_in_use(backed_up, forgotten):
    password = resource(PASSWORD, "database", id="none")
    now = state(password | {"created": "monday"}, OTHER)

    assert would_forget(now, [password | each for each in backed_up]) == forgotten

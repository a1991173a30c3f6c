"""Old versions expire only in a store that repot made, and its owner has the last word."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from repot.commands.deploy.state_expiry import expire_old_versions
from repot.errors import RepotError
from repot.state.store import FolderStore


@pytest.fixture
def deployment(tmp_path):
    return SimpleNamespace(
        backend=SimpleNamespace(store=FolderStore(tmp_path)),
        cloud=Mock(default_state_url=Mock(return_value="s3://ours")),
        config=None,
        lock=SimpleNamespace(state_url="s3://ours"),
        say=Mock(),
    )


def test_rule_is_added_once_so_that_its_owner_can_remove_it(deployment):
    expire_old_versions(deployment)
    expire_old_versions(deployment)

    deployment.cloud.expire_state_versions.assert_called_once()
    deployment.say.assert_called_once_with(
        "notice", None, "The state store now keeps old versions for 90 days."
    )


def test_operators_own_store_gets_no_rule_and_the_cloud_is_asked_only_once(deployment):
    deployment.lock.state_url = "s3://theirs"

    expire_old_versions(deployment)
    expire_old_versions(deployment)

    deployment.cloud.expire_state_versions.assert_not_called()
    deployment.cloud.default_state_url.assert_called_once()


def test_refusal_is_one_warning_and_fails_no_deploy(deployment):
    deployment.cloud.expire_state_versions.side_effect = RepotError("Access denied.")

    expire_old_versions(deployment)
    expire_old_versions(deployment)

    ((kind, _, text),) = [call.args for call in deployment.say.call_args_list]
    assert kind == "warning"
    assert text.endswith("Access denied. Add a lifecycle rule yourself.")

import logging
from itertools import permutations

import pytest

from repot.components.services.conda_store.pod import grants

LOG = logging.getLogger(__name__)


def account(name="ann", roles=(), groups=()):
    claims = {"sub": "id", "preferred_username": name, "roles": roles, "groups": groups}
    return grants.Account.from_claims(claims)


def standing(**claims):
    return grants.standing_roles(account(**claims), "nebari-git", LOG)


def scoped(*scopes):
    roles = [{"name": "custom", "attributes": {"scopes": [text]}} for text in scopes]
    return grants.scoped_grants(roles, LOG)


class Records:
    def __init__(self, namespaces, held):
        self.namespaces, self.held = namespaces, held

    def has_namespace(self, namespace):
        return namespace in self.namespaces

    def granted_namespaces(self, user):
        return (namespace for holder, namespace in self.held if holder == user)

    def grant(self, user, namespace, role):
        assert (user, namespace) not in self.held, "the database allows one role for each pair"
        self.held[user, namespace] = role

    def revoke(self, user, namespace):
        del self.held[user, namespace]


def test_user_owns_their_namespace_views_the_default_and_has_their_role_elsewhere():
    roles = standing(roles=["conda_store_developer", "grafana_admin"], groups=["/lab/geo"])

    assert roles == {
        "ann": {"admin"},
        "nebari-git": {"viewer"},
        "global": {"developer"},
        "lab--geo": {"developer"},
    }


def test_claims_without_roles_or_groups_give_no_role_in_global():
    bare = grants.Account.from_claims({"sub": "id", "preferred_username": "ann"})

    assert grants.standing_roles(bare, "nebari-git", LOG)["global"] == set()


def test_superadmin_administers_everything_and_needs_only_their_own_namespace():
    boss = account(roles=["conda_store_superadmin"], groups=["/superadmin"])

    roles = grants.standing_roles(boss, "nebari-git", LOG)

    assert roles == {"*": {"admin"}}
    assert grants.needed_namespaces(boss, roles) == ["ann"]


def test_every_namespace_with_a_role_is_needed():
    needed = grants.needed_namespaces(account(), standing(groups=["/geo"]))

    assert needed == ["ann", "geo", "global", "nebari-git"]


@pytest.mark.parametrize("name", ["global", "nebari-git"])
def test_user_named_like_a_shared_namespace_does_not_own_it(name):
    assert standing(name=name, roles=["conda_store_viewer"])[name] == {"viewer"}


def test_group_named_like_the_default_namespace_has_its_role_there():
    assert standing(roles=["conda_store_admin"], groups=["/nebari-git"])["nebari-git"] == {"admin"}


@pytest.mark.parametrize("group", ["two words", "*", "géo", "geo\n"])
def test_group_that_no_namespace_can_be_named_after_is_passed_over(group, caplog):
    assert standing(groups=[f"/{group}"]).keys() == {"ann", "nebari-git", "global"}
    assert repr(group) in caplog.text


def test_email_address_is_a_namespace_name():
    assert grants.is_namespace_name("ann.lee+lab@example-1.com")


def test_role_grants_each_of_its_scopes():
    assert scoped("viewer!namespace=a,admin!namespace=b") == {"a": "viewer", "b": "admin"}


@pytest.mark.parametrize("order", list(permutations(grants.ROLES)))
def test_highest_duplicate_wins_in_any_order(order):
    assert scoped(*(f"{role}!namespace=a" for role in order)) == {"a": "admin"}


@pytest.mark.parametrize(
    "malformed",
    [
        "owner!namespace=b",
        "viewer",
        "viewer!namespace=",
        "viewer!group=b",
        " admin!namespace=b",
        "",
    ],
)
def test_malformed_scope_voids_its_own_role_only(malformed, caplog):
    assert scoped(f"admin!namespace=a,{malformed}", "viewer!namespace=c") == {"c": "viewer"}
    assert "'custom' grants nothing" in caplog.text


@pytest.mark.parametrize("attributes", [None, {}, {"scopes": []}, {"scopes": [""]}])
def test_role_without_scopes_grants_nothing_and_is_no_mistake(attributes, caplog):
    assert grants.scoped_grants([{"attributes": attributes}], LOG) == {}
    assert not caplog.text


def test_users_grants_become_keycloaks_and_other_users_keep_theirs():
    before = {("ann", "a"): "admin", ("ann", "b"): "admin", ("bob", "a"): "viewer"}
    records = Records({"a", "b", "c"}, before)

    grants.replace_grants(records, "ann", {"b": "viewer", "c": "developer"}, LOG)

    assert records.held == {
        ("ann", "b"): "viewer",
        ("ann", "c"): "developer",
        ("bob", "a"): "viewer",
    }


def test_grants_on_a_missing_namespace_or_ones_own_do_not_stop_the_rest(caplog):
    records = Records({"Ann", "a"}, {})

    grants.replace_grants(records, "ann", dict.fromkeys(["gone", "Ann", "a"], "viewer"), LOG)

    assert records.held == {("ann", "a"): "viewer"}
    assert "'gone': there is no such namespace" in caplog.text

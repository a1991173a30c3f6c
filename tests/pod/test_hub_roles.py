import asyncio
import importlib
import sys
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import pytest

from repot.components.services.jupyterhub.pod.repot_hub import roles

CLIENT = "clients/uuid/roles"


def role(name, component=None, scopes=""):
    attributes = {"component": [component], "scopes": [scopes]} if component else {}
    return {"id": f"id-{name}", "name": name, "attributes": attributes}


SHARING = role("sharing", "jupyterhub", "shares, read:users:name")
BROKEN = role("broken", "jupyterhub", "shares,nonsense")
FOLDERS = role("Team folders", "shared-directory", "write:shared-mount")
LISTINGS = {
    "clients": [{"clientId": "jupyterhub", "id": "uuid"}],
    "roles": [{"id": "1", "name": "everyone"}, {"id": "2", "name": "Realm Role"}],
    "roles/everyone/users": [{"username": name} for name in ("a/b", *map(str, range(250)))],
    CLIENT: [SHARING, BROKEN, FOLDERS],
    f"{CLIENT}/sharing/groups": [{"path": "/developer"}],
    f"{CLIENT}/Team%20folders/groups": [{"path": "/teams/lab"}, {"path": "/admin"}],
    "users/ada-id/role-mappings/clients/uuid/composite": [SHARING, BROKEN, FOLDERS],
}


class UnknownScope(Exception):
    pass


def check_scopes(scopes):
    if "nonsense" in scopes:
        raise UnknownScope("nonsense")


class Generic:
    """Stands in for OAuthenticator, and for the Keycloak that it calls."""

    client_id, client_secret, token_url = "jupyterhub", "secret", "token"
    user_auth_state_key, validate_server_cert, log = "oauth_user", False, mock.Mock()
    normalize_username = staticmethod(str.lower)

    def validate_username(self, name):
        return "/" not in name

    async def authenticate(self, handler, data):
        return data

    async def check_allowed(self, name, model):
        return bool(model["auth_state"]["oauth_user"].get("groups"))

    async def httpfetch(self, url, label, validate_cert, **request):
        if url == self.token_url:
            assert parse_qs(request["body"])["client_secret"] == ["secret"]
            return {"access_token": "granted"}
        assert request["headers"] == {"Authorization": "Bearer granted"}
        parts = urlsplit(url.removeprefix("realm/"))
        if parts.path.startswith("roles-by-id/"):
            return next(each for each in LISTINGS[CLIENT] if parts.path.endswith(each["id"]))
        query = parse_qs(parts.query)
        first, size = int(query.get("first", [0])[0]), int(query.get("max", [100])[0])
        page = LISTINGS.get(parts.path, [])[first : first + size]
        return [{key: each[key] for key in each if key != "attributes"} for each in page]


@pytest.fixture
def authenticator():
    scopes = mock.Mock(_check_scopes_exist=check_scopes, ScopeNotFound=UnknownScope)
    libraries = {
        "jupyterhub": mock.Mock(scopes=scopes),
        "oauthenticator.generic": mock.Mock(GenericOAuthenticator=Generic),
        "traitlets": mock.Mock(),
    }
    with mock.patch.dict(sys.modules, libraries):
        made = importlib.import_module(".authenticator", roles.__package__).KeyCloakOAuthenticator()
    made.realm_api_url, made.claim_roles_key = "realm", "roles"
    return made


def sign_in(authenticator, admin=False, **claims):
    state = {"oauth_user": {"sub": "ada-id", **claims}}
    model = {"name": "ada", "admin": admin, "auth_state": state}
    model = asyncio.run(authenticator.authenticate(None, model))
    return {each["name"]: each.get("scopes") for each in model["roles"]}, state


def test_at_start_roles_come_with_all_their_holders_but_no_name_that_stops_the_hub(authenticator):
    loaded = {each["name"]: each for each in asyncio.run(authenticator.load_managed_roles())}

    assert list(loaded) == ["everyone", "sharing", "broken"]
    assert loaded["everyone"]["users"] == [str(number) for number in range(250)]
    assert loaded["sharing"]["groups"] == ["/developer"]
    assert loaded["sharing"]["scopes"] == ["shares", "read:users:name"]


def test_one_invalid_scope_voids_its_role_and_no_other(authenticator):
    granted, _ = sign_in(authenticator, groups=["/developer"], roles=["sharing", "grafana_viewer"])

    assert granted == {
        "sharing": ["shares", "read:users:name"],
        "broken": [],
        "grafana_viewer": [],
        "user": None,
    }


def test_built_in_roles_come_from_the_hubs_own_rules_and_not_from_namesakes(authenticator):
    outsider, _ = sign_in(authenticator, roles=["admin", "user", "token"])
    administrator, _ = sign_in(authenticator, admin=True, groups=["/admin"])

    assert set(outsider) == {"sharing", "broken"}
    assert set(administrator) == {"sharing", "broken", "admin", "user"}


def test_a_group_gets_a_folder_only_if_it_holds_the_role_itself(authenticator):
    _, state = sign_in(authenticator, groups=["/teams/lab", "/developer"])

    assert state["groups_with_permission_to_mount"] == ["/teams/lab"]


def test_a_client_that_cannot_be_seen_is_named(authenticator):
    authenticator.client_id = "other"

    with pytest.raises(LookupError, match="no client other"):
        sign_in(authenticator)


def test_another_components_scopes_mean_nothing_to_the_hub():
    assert roles.scopes_for("jupyterhub", role("r", "conda-store", "admin:users")) == []


@pytest.mark.parametrize(
    ("key", "names"),
    [("a.roles", ["x", "y"]), ("one", ["only"]), ("one.b.c", []), (lambda claims: {"z"}, ["z"])],
)
def test_claimed_roles_are_found_by_path_or_function(key, names):
    claimed = roles.claimed_roles({"a": {"roles": ["y", "x"]}, "one": "only"}, key)

    assert [each["name"] for each in claimed] == names

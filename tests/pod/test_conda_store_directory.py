import io
import json
from urllib.error import HTTPError
from urllib.parse import parse_qs

import pytest

from repot.components.services.conda_store.pod import directory

ROLE = {"id": "r1", "attributes": {"scopes": ["viewer!namespace=a"]}}
ADMIN_API = {
    "http://keycloak/admin/clients?clientId=conda_store": [{"id": "c1"}],
    "http://keycloak/admin/users/f%3Aldap%2Fann/role-mappings/clients/c1/composite": [{"id": "r1"}],
    "http://keycloak/admin/roles-by-id/r1": ROLE,
}
CREDENTIALS = {
    "grant_type": ["client_credentials"],
    "client_id": ["conda_store"],
    "client_secret": ["s&cret"],
}


@pytest.fixture(autouse=True)
def keycloak(monkeypatch):
    def urlopen(request, timeout):
        if request.full_url == "http://keycloak/token":
            allowed, answer = parse_qs(request.data.decode()) == CREDENTIALS, {"access_token": "t"}
        else:
            allowed = request.get_header("Authorization") == "Bearer t"
            answer = ADMIN_API[request.full_url]
        if not allowed:
            raise HTTPError(request.full_url, 401, "Unauthorized", {}, None)
        return io.StringIO(json.dumps(answer))

    monkeypatch.setattr(directory, "urlopen", urlopen)


def client(secret):
    return directory.Directory(
        token_url="http://keycloak/token",
        realm_api_url="http://keycloak/admin",
        client_id="conda_store",
        client_secret=secret,
    )


def test_roles_come_with_their_attributes_and_the_users_id_stays_one_segment():
    assert client("s&cret").client_roles("f:ldap/ann") == [ROLE]


def test_refusal_is_an_error_and_not_an_empty_list_that_would_revoke_everything():
    with pytest.raises(HTTPError):
        client("wrong").client_roles("f:ldap/ann")

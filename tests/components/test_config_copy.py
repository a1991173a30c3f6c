import base64

import pytest
from ruamel.yaml import YAML

from repot.model.properties import is_secret
from tests.components.services_stack import ROOT_PASSWORD, awaited, parts_of

pytestmark = pytest.mark.slow


@pytest.fixture
def copy_of(declare):
    def text(path):
        resources = parts_of(declare, path, "config-copy")
        secret = resources["kubernetes:core/v1:Secret", "config-copy-yaml"]
        assert secret.inputs["metadata"] == {"name": "nebari-config-yaml", "namespace": "dev"}
        assert is_secret(secret.inputs["data"])
        return base64.b64decode(secret.plain["data"]["nebari-config.yaml"]).decode()

    return text


def test_it_holds_defaults_secrets_and_the_root_password_in_use(copy_of, write_config):
    sign_in = {"type": "GitHub", "config": {"client_id": "id", "client_secret": "hush"}}
    changes = {"security.authentication": sign_in, "theme.jupyterhub.welcome": "on"}

    text = copy_of(write_config(changes=changes))

    settings = YAML(typ="safe").load(text)
    assert settings["storage"]["shared_filesystem"] == "200Gi"
    assert settings["security"]["authentication"] == sign_in
    assert settings["security"]["keycloak"]["initial_root_password"] == ROOT_PASSWORD
    assert "welcome: 'on'" in text


def test_it_is_written_after_the_hub(declare, write_config):
    resources = parts_of(declare, write_config(), "config-copy", "jupyterhub")

    secret = resources["kubernetes:core/v1:Secret", "config-copy-yaml"]
    assert resources["kubernetes:helm.sh/v3:Release", "jupyterhub"].urn in awaited(
        resources, secret
    )


def test_only_the_settings_count(copy_of, write_config, tmp_path):
    """Not the root password's key, the file's folder, or the order of its keys."""
    first = write_config(
        changes={
            "security.keycloak.initial_root_password": "given-at-first",
            "jupyterhub.overrides": {"a": 1, "b": 2},
        }
    )
    before = copy_of(first)
    moved = tmp_path / "elsewhere" / "other.yaml"
    moved.parent.mkdir()
    moved.write_text(write_config().read_text() + "jupyterhub: {overrides: {b: 2, a: 1}}\n")

    assert copy_of(moved) == before

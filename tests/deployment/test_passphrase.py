import base64
import json
from types import SimpleNamespace

import pytest

from repot.config import load_config
from repot.deployment import passphrase
from repot.errors import RepotError
from repot.model.properties import SECRET_MARK
from tests.guard.states import resource, state

KMS = SimpleNamespace(default_secrets_provider=lambda config: "awskms://alias/ours")


@pytest.fixture(autouse=True)
def no_passphrase(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE", raising=False)
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE_FILE", raising=False)


def test_config_then_passphrase_then_the_clouds_key(write_config, monkeypatch):
    plain = load_config(write_config())
    named = load_config(write_config(changes={"state.secrets_provider": "hashivault://key"}))

    assert passphrase.choose_provider(plain, KMS) == "awskms://alias/ours"
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "words")
    assert passphrase.choose_provider(plain, KMS) == "passphrase"
    assert passphrase.choose_provider(named, KMS) == "hashivault://key"


@pytest.mark.parametrize("blank", ["", " \n"])
def test_blank_passphrase_is_refused(monkeypatch, blank):
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", blank)

    with pytest.raises(RepotError, match="blank"):
        passphrase.require_passphrase("demo-dev")


@pytest.mark.parametrize("offer", [None, lambda path: False])
def test_without_consent_no_key_file_is_made(offer):
    with pytest.raises(RepotError, match="PULUMI_CONFIG_PASSPHRASE"):
        passphrase.require_passphrase("demo-dev", offer)

    assert not passphrase.key_file("demo-dev").exists()


def test_key_file_is_private_and_never_written_twice():
    path = passphrase.key_file("demo-dev")
    passphrase.require_passphrase("demo-dev", lambda path: True)
    first = path.read_text()

    passphrase.require_passphrase("demo-dev", lambda path: True)

    assert path.read_text() == first
    assert len(first) > 40
    assert path.stat().st_mode & 0o077 == 0
    assert passphrase.passphrase_environment("demo-dev") == {
        "PULUMI_CONFIG_PASSPHRASE_FILE": str(path)
    }


def test_errors_lose_configured_free_form_and_generated_secrets(write_config):
    changes = {
        "security.keycloak.initial_root_password": "typed",
        "jupyterhub.overrides": {"token": "free-form-token", "enabled": "yes"},
    }
    drawn = {"result": SECRET_MARK | {"plaintext": json.dumps("drawn")}}
    stored = state(resource("random:index/randomPassword:RandomPassword", "a", outputs=drawn))
    text = f"yes: typed, free-form-token, drawn, {base64.b64encode(b'drawn').decode()}"

    cleared = passphrase.redact(text, load_config(write_config(changes=changes)), [stored])

    assert cleared == "yes: [secret], [secret], [secret], [secret]"

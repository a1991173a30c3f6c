"""What a rotation and a change of passphrase leave behind, with no engine."""

from unittest.mock import Mock

import pytest

from repot.commands import secret
from repot.commands import secret as rotating
from repot.deployment.passphrase import key_file
from repot.errors import EngineError, RepotError


@pytest.mark.parametrize(
    ("answer", "keeps_old"),
    [(KeyboardInterrupt, True), (RepotError, True), ([False], True), ([True], False)],
)
def test_old_value_comes_back_unless_the_plan_was_approved(monkeypatch, answer, keeps_old):
    deployment, values = Mock(), ["old"]
    deployment.backend.states = {"services": Mock(status=None)}
    deployment.config.prevent_deploy = False

    def exchange(_deployment, _name, value):
        values.append(value)
        return values[-2]

    def deploy(_config, confirm, **_):
        confirm(Mock())
        raise EngineError

    for name, stand_in in {
        "open_deployed": lambda *_: deployment,
        "_find": lambda *_: "services",
        "generated_secrets": Mock(values=lambda _: {"argo-client-secret": "x" * 32}),
        "_exchange": exchange,
        "Readers": Mock(),
        "deploy": deploy,
    }.items():
        monkeypatch.setattr(rotating, name, stand_in)

    with pytest.raises((RepotError, KeyboardInterrupt)):
        rotating.rotate_secret(name="argo-client-secret", confirm=Mock(side_effect=answer))

    assert (values[-1] == "old") is keeps_old


@pytest.mark.parametrize("passphrase", ["", " ", "two\nlines", "spaced "])
def test_passphrase_that_pulumi_would_read_otherwise_is_refused(passphrase):
    with pytest.raises(RepotError, match="one line of text"):
        secret.rekey(new_passphrase=passphrase)


def test_key_file_gets_the_new_passphrase_and_the_old_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in ("PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE"):
        monkeypatch.delenv(name, raising=False)
    (file := key_file("demo-dev")).parent.mkdir()
    file.write_text("old")

    secret._hand_over("demo-dev", "new")

    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
    assert sorted(each.read_text() for each in file.parent.iterdir()) == ["new", "old"]

"""`upgrade`, from a lock and a state to those that result."""

import pytest

import repot
from repot.config.lock import read_lock, write_lock
from repot.model.stages import STAGES
from repot.model.upgrades import FINISH, PARTS, TO_2026


@pytest.fixture
def unhardened(platform, monkeypatch):
    """A deployment whose lock and records know of no upgrade, as those of 0.5.0 do."""
    write_lock(platform.config, read_lock(platform.config).model_copy(update={"upgrades": None}))
    for stage in STAGES:
        root = platform.checkpoint(stage)["resources"][0]
        del root["outputs"]["record"]["lock"]["upgrades"]
    # The rotation signs in to Keycloak.
    monkeypatch.setattr("repot.commands.upgrade.exposed_secrets.rotate", lambda *_: None)
    monkeypatch.setattr(
        "repot.commands.upgrade.exposed_secrets.finish_bot_rotation", lambda _: None
    )
    return platform


def steps_left(platform):
    """Return those up to release 2026.3."""
    steps = repot.upgrade_steps(platform.config)
    return [(step.name, step.is_under_way) for step in steps if step.name in TO_2026]


def files(platform):
    return {
        path.name: path.read_bytes() for path in platform.folder.glob("nebari-*") if path.is_file()
    }


def test_steps_are_listed_and_taken_in_their_order(unhardened):
    assert steps_left(unhardened) == [("harden", False), ("keycloak", False)]
    with pytest.raises(repot.RefusedError, match="Take the step harden before keycloak"):
        repot.upgrade(unhardened.config, step="keycloak")


def test_step_with_no_way_back_changes_nothing_without_a_backup(unhardened):
    before = files(unhardened)

    with pytest.raises(repot.RefusedError, match="needs a backup first"):
        repot.upgrade(unhardened.config)
    with pytest.raises(repot.DeclinedError):
        repot.upgrade(unhardened.config, skip_backup=True, confirm=lambda _: False)

    assert (files(unhardened), unhardened.world.history) == (before, [])


def test_failed_step_stays_under_way_and_the_same_call_finishes_it(unhardened):
    secrets = unhardened.secrets()
    unhardened.edit({"theme.jupyterhub.hub_title": "Lab"})
    unhardened.world.failing = {"demo-dev.services"}
    with pytest.raises(repot.EngineError):
        repot.upgrade(unhardened.config, skip_backup=True)
    assert steps_left(unhardened)[0] == ("harden", True)
    with pytest.raises(repot.RefusedError, match="harden is under way"):
        repot.upgrade(unhardened.config, step="keycloak")

    unhardened.world.failing = set()
    repot.upgrade(unhardened.config)

    assert steps_left(unhardened) == [("keycloak", False)]
    lock = read_lock(unhardened.config)
    assert [unhardened.state(stage).record.lock for stage in STAGES] == [lock] * len(STAGES)
    assert unhardened.secrets() == secrets


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("jhub_apps.enabled", True, "jhub-apps"),
        ("security.keycloak.overrides.postgresql.enabled", False, "database of your own"),
    ],
)
def test_what_the_newest_release_cannot_carry_is_named_before_the_first_step(
    unhardened, key, value, named
):
    unhardened.edit({key: value})
    events = []

    steps = repot.upgrade_steps(unhardened.config, on_event=events.append)

    assert [step.name for step in steps] == ["harden", "keycloak"]
    assert any(named in event.message for event in events)
    with pytest.raises(repot.RefusedError, match=named):
        repot.upgrade(unhardened.config, step="identity")


def test_naming_the_newest_release_in_the_config_skips_no_step(platform):
    platform.edit({"nebari_version": "2027.1.1", "argo_workflows.enabled": True})

    steps = [step.name for step in repot.upgrade_steps(platform.config)]

    assert steps == ["keycloak", *PARTS, FINISH]
    with pytest.raises(repot.RefusedError, match="Take the step keycloak before finish"):
        repot.upgrade(platform.config, step="finish")
